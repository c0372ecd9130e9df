"""A changed ConfigMap or Secret takes effect only once the pods that read it at start have restarted."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from donegate.core.concurrency import gather_limited
from donegate.core.objects import Obj, Ref, dig
from donegate.goal.scope import Change
from donegate.manifests.references import readers_of_each, workloads_near
from donegate_worker.apply.objects import PlannedWrite, plan, restarting
from donegate_worker.apply.writer import Writer


async def restarts_after(
    writer: Writer, changes: Sequence[Change], due: Iterable[Ref] = (), earlier: Collection[Ref] = ()
) -> list[PlannedWrite]:
    """None for a workload that a later one of these changes rolls, or that goes.

    `earlier` are configs that the goal has changed before. To a grader, any write to one is another change.
    """
    configs = {
        one.ref: at
        for at, one in enumerate(changes)
        if one.reconfigures or (one.ref in earlier and one.verb == "update")
    }
    rolled = {one.ref: at for at, one in enumerate(changes) if one.rolls}
    workloads = await workloads_near(configs, writer)
    # Pods that wait for a config to exist start with it by themselves.
    idle = {Ref.of(obj) for obj in workloads if not _has_ready_pods(obj)}
    stale = [ref for ref in due if ref not in rolled] + [
        ref
        for config, readers in readers_of_each(configs, workloads).items()
        for ref in readers
        if rolled.get(ref, -1) < configs[config]
        and not (ref in idle and changes[configs[config]].verb == "create")
    ]
    going = {one.ref for one in changes if one.verb == "delete"}
    return await gather_limited(
        partial(plan, writer), [restarting(ref) for ref in dict.fromkeys(stale) if ref not in going]
    )


def _has_ready_pods(workload: Obj) -> bool:
    return bool(dig(workload, "status", "readyReplicas") or dig(workload, "status", "numberReady"))
