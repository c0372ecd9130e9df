"""Finds a plan's side effects: tools that would revert it, restarts, and lost data."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from donegate.checks.server_warnings import server_warnings
from donegate.cluster.errors import ApiError
from donegate.cluster.reader import Reader
from donegate.core.objects import Obj, Ref
from donegate.core.text import listed
from donegate.criteria.check_types import Absent
from donegate.criteria.criterion import Criterion
from donegate.goal.admission import Admission
from donegate.goal.scope import PreviewedChange
from donegate.k8s.ownership import owner_of
from donegate.manifests.derive import restart_criteria
from donegate.manifests.references import list_workloads
from donegate_planner.planning.agent import Draft
from donegate_planner.planning.job_checks import start_criteria


@dataclass(frozen=True)
class SideEffects:
    refs: Sequence[Ref] = ()
    owners: Sequence[tuple[Ref, str]] = ()
    restarts: Sequence[Criterion] = ()
    starts: Sequence[Criterion] = ()


async def of_draft(reader: Reader, draft: Draft | None, namespace: str) -> SideEffects:
    if draft is None:
        return SideEffects()
    refs: list[Ref] = []
    live: list[Obj] = []
    for one in draft.changes:
        kind = await reader.kind(one.kind)
        where = (one.namespace or namespace) if kind.namespaced else None
        refs.append(Ref(api_version=kind.api_version, kind=kind.kind, namespace=where, name=one.name))
        with suppress(ApiError):
            live += filter(None, [await reader.get(kind, where, one.name)])
    owners = []
    for obj in live:
        owner = owner_of(obj)
        # A Helm upgrade needs no override. If the worker writes directly instead, that is outside the scope.
        if owner and not (draft.through_helm and owner.tool == "Helm"):
            owners.append((Ref.of(obj), str(owner)))
    # An object that will be deleted needs no restart, and causes none.
    absent = [one.check for one in draft.criteria if isinstance(one.check, Absent)]
    deleted = {((await reader.kind(check.kind, check.api_version)).kind, check.name) for check in absent}
    configs = [Ref.of(obj) for obj in live if obj["kind"] in ("ConfigMap", "Secret") and _stays(obj, deleted)]
    workloads = [obj for obj in await list_workloads(configs, reader) if _stays(obj, deleted)]
    starts = start_criteria(draft.criteria, [Ref.of(obj) for obj in live if _stays(obj, deleted)])
    return SideEffects(refs, owners, restart_criteria(configs, workloads), starts)


def _stays(obj: Obj, deleted: set[tuple[str, str | None]]) -> bool:
    """Returns whether no `absent` check covers the object. One with a selector may cover any of its kind."""
    return not deleted & {(obj["kind"], obj["metadata"]["name"]), (obj["kind"], None)}


def ownership_notes(owned: Iterable[tuple[Ref, str]]) -> list[str]:
    by_owner: dict[str, list[str]] = {}
    for ref, owner in owned:
        by_owner.setdefault(owner, []).append(str(ref))
    return [
        f"{owner} owns {listed(refs)}, and would revert this change. "
        "Commit it to Git and approve with --via-git, to have it graded once it syncs; "
        "or override it for now with --allow override."
        for owner, refs in by_owner.items()
    ]


def loss_notes(changes: Sequence[PreviewedChange]) -> list[str]:
    """Warns of reverted changes and deleted volumes, which are easy to miss in a long diff."""
    notes = []
    if reverted := [change.ref for change in changes if change.reverts]:
        notes.append(
            f"This reverts changes that someone else made to {listed(reverted)}. "
            "To keep them, put them in your files or values. To revert them, use --allow override."
        )
    if volume_claims := [claim for change in changes for claim in change.lost_claims]:
        notes.append(f"This deletes {listed(volume_claims)}. The volume's data may be lost for good.")
    return notes


def warning_notes(admissions: Sequence[Admission]) -> list[str]:
    return [f"{one.object}: {one.found} [{one.rule}]" for one in server_warnings(*admissions).warnings]
