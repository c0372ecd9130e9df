"""Reads what jurors are shown. Nothing here comes from the worker, except which objects it wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from donegate.cluster.errors import ApiError, UnknownKind
from donegate.cluster.reader import Reader
from donegate.core.concurrency import gather_limited
from donegate.core.masking import mask_file, mask_text
from donegate.core.masking.objects import LAST_APPLIED
from donegate.core.objects import Obj, Ref
from donegate.core.yaml import dump
from donegate.criteria.check_types import ObjectTarget
from donegate.criteria.criterion import Criterion, FileEvidence
from donegate.criteria.outcomes import Finding, Outcome, Version
from donegate.errors import BadInput
from donegate.jury.case import Case, EvidenceItem

Source = ObjectTarget | FileEvidence

# These change when nothing that a juror could care about has, and each change would be paid for.
_VOLATILE_METADATA = {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"}
_VOLATILE_STATUS = {
    "observedGeneration",
    "lastUpdateTime",
    "lastTransitionTime",
    "lastProbeTime",
    "lastHeartbeatTime",
}


@dataclass(frozen=True)
class _Reading:
    label: str
    exhibits: tuple[EvidenceItem, ...] = ()
    versions: tuple[Version, ...] = ()
    unreadable: str = ""
    objects: tuple[Obj, ...] = ()


async def gather(
    criteria: Sequence[Criterion], reader: Reader, files: Mapping[str, str], written: Sequence[Ref]
) -> Case:
    """The case for the criteria that have no check. One that names no evidence gets the written objects."""
    judged = tuple(criterion for criterion in criteria if criterion.check is None)
    work = [ObjectTarget(**ref.model_dump()) for _, ref in sorted({ref.key: ref for ref in written}.items())]
    sources = {criterion.id: criterion.evidence or work for criterion in judged}
    distinct = list(dict.fromkeys(source for named in sources.values() for source in named))

    async def read(source: Source) -> _Reading:
        return _file(source, files) if isinstance(source, FileEvidence) else await _objects(source, reader)

    unmasked = await gather_limited(read, distinct)
    # Nothing is masked until all is read, so the order of the reads changes nothing.
    await reader.learn_secrets_around([obj for reading in unmasked for obj in reading.objects])
    by_source = dict(zip(distinct, map(_masked, unmasked), strict=True))
    readings = {id: [by_source[source] for source in named] for id, named in sources.items()}
    return Case(
        criteria=judged,
        evidence={id: _exhibits(found) for id, found in readings.items()},
        gaps={one.id: gap for one in judged if (gap := _gap(one, readings[one.id]))},
        versions={
            id: tuple(version for one in found for version in one.versions) for id, found in readings.items()
        },
    )


def _masked(reading: _Reading) -> _Reading:
    exhibits = (EvidenceItem(label=one.label, text=mask_text(one.text)) for one in reading.exhibits)
    return replace(reading, exhibits=tuple(exhibits))


def _gap(criterion: Criterion, readings: list[_Reading]) -> Outcome | None:
    """Named evidence that is not there is the worker's to mend. What cannot be read is not its fault."""
    if reasons := [reading.unreadable for reading in readings if reading.unreadable]:
        return Outcome(id=criterion.id, outcome="unknown", reason=f"cannot read the evidence: {reasons[0]}")
    missing = [reading.label for reading in readings if not reading.exhibits]
    if missing and criterion.evidence:
        findings = tuple(
            Finding(object=label, wanted="it exists, as evidence", found="nothing") for label in missing
        )
        reason = f"the evidence is missing: {', '.join(missing)}"
        return Outcome(id=criterion.id, outcome="fail", reason=reason, findings=findings)
    return None


def _exhibits(readings: list[_Reading]) -> tuple[EvidenceItem, ...]:
    """That a written object is gone may be the very point, but it is not evidence enough alone."""
    present = dict.fromkeys(exhibit for reading in readings for exhibit in reading.exhibits)
    gone = [
        EvidenceItem(label=reading.label, text="(does not exist)")
        for reading in readings
        if not reading.exhibits
    ]
    return (*present, *gone) if present else ()


def _file(evidence: FileEvidence, files: Mapping[str, str]) -> _Reading:
    """A criterion may name a file by the end of its path, where that is unambiguous."""
    name = evidence.file
    matches = [name] if name in files else list(filter(evidence.names, files))
    if len(matches) != 1:
        problem = f"could be any of {', '.join(matches)}" if matches else "was not submitted; add it with -f"
        return _Reading(name, unreadable=f"the file {name} {problem}")
    text = files[matches[0]].removeprefix("\ufeff").replace("\r\n", "\n")
    return _Reading(
        name, (EvidenceItem(label=f"submitted file {name}", text=mask_file(name, text) or "(empty)"),)
    )


async def _objects(target: ObjectTarget, reader: Reader) -> _Reading:
    which = target.name or f"matching {target.selector or 'anything'}"
    label = f"{target.kind} {which}" + (f" in {target.namespace}" if target.namespace else "")
    try:
        objects = await _matches(target, reader)
    except UnknownKind:
        return _Reading(label)
    except (ApiError, BadInput) as error:
        return _Reading(label, unreadable=error.message)
    exhibits = (EvidenceItem(label=f"live {Ref.of(obj)}", text=dump(_steady(obj))) for obj in objects)
    return _Reading(label, tuple(exhibits), tuple(map(Version.of, objects)), objects=tuple(objects))


async def _matches(target: ObjectTarget, reader: Reader) -> list[Obj]:
    kind = await reader.kind(target.kind, target.api_version)
    namespace = (target.namespace or reader.default_namespace) if kind.namespaced else None
    if target.name is None:
        return await reader.list(kind, namespace, selector=target.selector or None)
    found = await reader.get(kind, namespace, target.name)
    return [found] if found else []


def _steady(obj: Obj) -> Obj:
    metadata = {key: value for key, value in obj["metadata"].items() if key not in _VOLATILE_METADATA}
    # What was once asked for is not evidence of what is there.
    annotations = {
        key: value for key, value in metadata.pop("annotations", {}).items() if key != LAST_APPLIED
    }
    steady = obj | {"metadata": metadata | ({"annotations": annotations} if annotations else {})}
    return steady | ({"status": _steady_status(obj["status"])} if "status" in obj else {})


def _steady_status(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _steady_status(child) for key, child in value.items() if key not in _VOLATILE_STATUS}
    return [_steady_status(child) for child in value] if isinstance(value, list) else value
