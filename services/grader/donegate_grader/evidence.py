"""Collects the evidence for the jury. The worker supplies only the list of objects that it wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from donegate.cluster.errors import ApiError, UnknownKind
from donegate.cluster.reader import Reader
from donegate.core.concurrency import gather_limited
from donegate.core.masking.files import mask_file
from donegate.core.masking.objects import LAST_APPLIED
from donegate.core.masking.text import mask_text
from donegate.core.objects import Obj, Ref
from donegate.core.yaml import dump
from donegate.criteria.check_types import ObjectTarget
from donegate.criteria.criterion import Criterion, FileEvidence
from donegate.criteria.outcomes import Finding, Outcome, Version
from donegate.errors import BadInput
from donegate.jury.case import Case, EvidenceItem

Source = ObjectTarget | FileEvidence

# These change all the time, and any change in the evidence costs a new vote.
_VOLATILE_METADATA = {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"}
_VOLATILE_STATUS = {
    "observedGeneration",
    "lastUpdateTime",
    "lastTransitionTime",
    "lastProbeTime",
    "lastHeartbeatTime",
}


@dataclass(frozen=True)
class _SourceData:
    label: str
    items: tuple[EvidenceItem, ...] = ()
    versions: tuple[Version, ...] = ()
    unreadable: str = ""
    objects: tuple[Obj, ...] = ()


async def gather(
    criteria: Sequence[Criterion], reader: Reader, files: Mapping[str, str], written: Sequence[Ref]
) -> Case:
    """Build the case for the criteria without a check. The default evidence is the written objects."""
    judged = tuple(criterion for criterion in criteria if criterion.check is None)
    refs = sorted({ref.key: ref for ref in written}.items())
    default = [ObjectTarget(**ref.model_dump()) for _, ref in refs]
    sources = {criterion.id: criterion.evidence or default for criterion in judged}
    distinct = list(dict.fromkeys(source for named in sources.values() for source in named))

    async def read(source: Source) -> _SourceData:
        return _file(source, files) if isinstance(source, FileEvidence) else await _objects(source, reader)

    unmasked = await gather_limited(read, distinct)
    # Nothing is masked until all is read, so the order of the reads changes nothing.
    await reader.learn_secrets_around([obj for result in unmasked for obj in result.objects])
    by_source = dict(zip(distinct, map(_masked, unmasked), strict=True))
    results = {id: [by_source[source] for source in named] for id, named in sources.items()}
    return Case(
        criteria=judged,
        evidence={id: _evidence_items(found) for id, found in results.items()},
        gaps={one.id: gap for one in judged if (gap := _missing_evidence(one, results[one.id]))},
        versions={
            id: tuple(version for one in found for version in one.versions) for id, found in results.items()
        },
    )


def _masked(result: _SourceData) -> _SourceData:
    items = (EvidenceItem(label=one.label, text=mask_text(one.text)) for one in result.items)
    return replace(result, items=tuple(items))


def _missing_evidence(criterion: Criterion, results: list[_SourceData]) -> Outcome | None:
    """Return `fail` if named evidence is missing, or `unknown` if it cannot be read."""
    if reasons := [result.unreadable for result in results if result.unreadable]:
        return Outcome(id=criterion.id, outcome="unknown", reason=f"cannot read the evidence: {reasons[0]}")
    missing = [result.label for result in results if not result.items]
    if missing and criterion.evidence:
        findings = tuple(
            Finding(object=label, wanted="it exists, as evidence", found="nothing") for label in missing
        )
        reason = f"the evidence is missing: {', '.join(missing)}"
        return Outcome(id=criterion.id, outcome="fail", reason=reason, findings=findings)
    return None


def _evidence_items(results: list[_SourceData]) -> tuple[EvidenceItem, ...]:
    """List the evidence. Deleted objects are noted too, but they are not enough on their own."""
    present = dict.fromkeys(item for result in results for item in result.items)
    gone = [
        EvidenceItem(label=result.label, text="(does not exist)") for result in results if not result.items
    ]
    return (*present, *gone) if present else ()


def _file(evidence: FileEvidence, files: Mapping[str, str]) -> _SourceData:
    """Read a submitted file, named by its full path or by an unambiguous end of it."""
    name = evidence.file
    matches = [name] if name in files else list(filter(evidence.names, files))
    if len(matches) != 1:
        problem = f"could be any of {', '.join(matches)}" if matches else "was not submitted; add it with -f"
        return _SourceData(name, unreadable=f"the file {name} {problem}")
    text = files[matches[0]].removeprefix("\ufeff").replace("\r\n", "\n")
    return _SourceData(
        name, (EvidenceItem(label=f"submitted file {name}", text=mask_file(name, text) or "(empty)"),)
    )


async def _objects(target: ObjectTarget, reader: Reader) -> _SourceData:
    which = target.name or f"matching {target.selector or 'anything'}"
    label = f"{target.kind} {which}" + (f" in {target.namespace}" if target.namespace else "")
    try:
        objects = await _matches(target, reader)
    except UnknownKind:
        return _SourceData(label)
    except (ApiError, BadInput) as error:
        return _SourceData(label, unreadable=error.message)
    items = (EvidenceItem(label=f"live {Ref.of(obj)}", text=dump(_stable(obj))) for obj in objects)
    return _SourceData(label, tuple(items), tuple(map(Version.of, objects)), objects=tuple(objects))


async def _matches(target: ObjectTarget, reader: Reader) -> list[Obj]:
    kind = await reader.kind(target.kind, target.api_version)
    namespace = (target.namespace or reader.default_namespace) if kind.namespaced else None
    if target.name is None:
        return await reader.list(kind, namespace, selector=target.selector or None)
    found = await reader.get(kind, namespace, target.name)
    return [found] if found else []


def _stable(obj: Obj) -> Obj:
    metadata = {key: value for key, value in obj["metadata"].items() if key not in _VOLATILE_METADATA}
    # The last-applied annotation shows an earlier request, not the live state.
    annotations = {
        key: value for key, value in metadata.pop("annotations", {}).items() if key != LAST_APPLIED
    }
    stable = obj | {"metadata": metadata | ({"annotations": annotations} if annotations else {})}
    return stable | ({"status": _stable_status(obj["status"])} if "status" in obj else {})


def _stable_status(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _stable_status(child) for key, child in value.items() if key not in _VOLATILE_STATUS}
    return [_stable_status(child) for child in value] if isinstance(value, list) else value
