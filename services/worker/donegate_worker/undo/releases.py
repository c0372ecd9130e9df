"""Plans the rollback or uninstall that restores a Helm release."""

from collections.abc import Mapping, Sequence

from donegate.cluster.helm.chart import Revision
from donegate.core.objects import Ref
from donegate.core.text import listed
from donegate.errors import Refused
from donegate.goal.writes import ReleaseWrite
from donegate_worker.apply.helm.writer import Helm
from donegate_worker.apply.objects import PlannedWrite
from donegate_worker.apply.write_path import WritePath
from donegate_worker.undo.history import ChangedSince, Step


async def plan_restore(
    path: WritePath, steps: Sequence[Step], own_writes: Mapping[Ref, Sequence[Step]], *, override: bool
) -> PlannedWrite | None:
    """Plans to restore the whole release. `own_writes` are the goal's writes to single objects."""
    first, last = steps[0].write, steps[-1]
    assert isinstance(first, ReleaseWrite) and isinstance(last.write, ReleaseWrite)
    history = await path.helm.history(first.release, first.namespace)
    expected = int(last.results[first.ref].fingerprint or last.write.before + 1)
    is_newer = bool(history) and history[-1].revision > expected
    was_made = last.results[first.ref].result == "done"
    write = ReleaseWrite(
        action="uninstall", release=first.release, namespace=first.namespace, keep_history=bool(first.before)
    )
    if first.was_installed:
        revision = _last_deployed(first, history)
        if was_made and last.write.revision == revision and not is_newer:
            return None
        write = write.model_copy(update={"action": "rollback", "revision": revision})
    elif (
        not history or history[-1].status == "uninstalled" or (was_made and last.write.action == "uninstall")
    ):
        return None
    if is_newer and not override and not await _is_back_at(path.helm, first, expected, history):
        raise ChangedSince(f"someone else has made revision {history[-1].revision} since")
    plan = await path.plan(write)
    if not override and (changed := _changed_by_others(plan, steps, own_writes)):
        raise ChangedSince(f"someone else has changed {listed(changed)} since")
    return plan


async def _is_back_at(helm: Helm, write: ReleaseWrite, revision: int, history: Sequence[Revision]) -> bool:
    """Whether the release has the objects of that revision again, as after a later goal was undone."""
    if history[-1].status != "deployed" or revision < history[0].revision:
        return False
    then, now = [
        await helm.objects(write.release, write.namespace, one) for one in (revision, history[-1].revision)
    ]
    return [item.obj for item in then] == [item.obj for item in now]


def _last_deployed(first: ReleaseWrite, history: Sequence[Revision]) -> int:
    """Returns the revision that was deployed before the goal. A later one may have failed."""
    revision = first.deployed
    if revision is None:
        ran = [one.revision for one in history if one.status in ("deployed", "superseded")]
        revision = max((number for number in ran if number <= first.before), default=0)
    if not revision:
        raise Refused("no earlier revision of it was ever deployed")
    return revision


def _changed_by_others(
    plan: PlannedWrite, steps: Sequence[Step], own_writes: Mapping[Ref, Sequence[Step]]
) -> list[str]:
    changed = []
    for change in plan.changes[1:]:
        if change.reverts:
            changed.append(f"{change.ref} ({', '.join(change.reverts)})")
        elif change.verb == "delete":
            live = plan.versions[change.ref][0]
            wrote_it = [step for step in steps if change.ref in step.results] or steps
            candidates = [wrote_it[-1], *own_writes.get(change.ref, ())[-1:]]
            if not any(step.is_as_left(change.ref, live) for step in candidates):
                changed.append(str(change.ref))
    return changed
