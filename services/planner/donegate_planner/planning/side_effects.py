"""What a plan entails that its author may not have thought of: owners who would revert it, and restarts."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from donegate.cluster.errors import ApiError
from donegate.cluster.reader import Reader
from donegate.core.objects import Obj, Ref
from donegate.core.text import listed
from donegate.criteria.check_types import Absent
from donegate.criteria.criterion import Criterion
from donegate.goal.scope import PreviewedChange
from donegate.k8s.ownership import owner_of
from donegate.manifests.derive import restart_criteria
from donegate.manifests.references import workloads_near
from donegate_planner.planning.agent import Draft


@dataclass(frozen=True)
class SideEffects:
    refs: Sequence[Ref] = ()
    owners: Sequence[tuple[Ref, str]] = ()
    restarts: Sequence[Criterion] = ()


async def of_draft(reader: Reader, draft: Draft | None, namespace: str) -> SideEffects:
    if draft is None:
        return SideEffects()
    # Helm does not revert what is done through Helm.
    through_helm = "helm " in draft.plan.lower()
    refs: list[Ref] = []
    live: list[Obj] = []
    for one in draft.changes:
        kind = await reader.kind(one.kind)
        where = (one.namespace or namespace) if kind.namespaced else None
        refs.append(Ref(api_version=kind.api_version, kind=kind.kind, namespace=where, name=one.name))
        with suppress(ApiError):
            live += filter(None, [await reader.get(kind, where, one.name)])
    owners = [(Ref.of(obj), owner) for obj in live if (owner := owner_of(obj))]
    # What is to be removed needs no restart, and causes none.
    checks = [criterion.check for criterion in draft.criteria]
    going = {
        ((await reader.kind(one.kind, one.api_version)).kind, one.name)
        for one in checks
        if isinstance(one, Absent)
    }
    configs = [Ref.of(obj) for obj in live if obj["kind"] in ("ConfigMap", "Secret") and _stays(obj, going)]
    workloads = await workloads_near(configs, reader)
    return SideEffects(
        refs,
        [(ref, str(owner)) for ref, owner in owners if not (through_helm and owner.tool == "Helm")],
        restart_criteria(configs, (obj for obj in workloads if _stays(obj, going))),
    )


def _stays(obj: Obj, going: set[tuple[str, str | None]]) -> bool:
    """An `absent` with a selector has no name, and may mean any of its kind."""
    return not going & {(obj["kind"], obj["metadata"]["name"]), (obj["kind"], None)}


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
    """What is easy to miss in a long diff, and cannot be had back."""
    notes = []
    if reverted := [change.ref for change in changes if change.reverts]:
        notes.append(
            f"This reverts changes that someone else made to {listed(reverted)}. "
            "To keep them, put them in your files or values. To revert them, use --allow override."
        )
    if claims := [claim for change in changes for claim in change.lost_claims]:
        notes.append(f"This deletes {listed(claims)}. The volume's data may be lost for good.")
    return notes
