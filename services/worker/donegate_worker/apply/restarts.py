"""Plans restarts for the workloads that read a changed ConfigMap or Secret only at start."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from donegate.core.concurrency import gather_limited
from donegate.core.objects import Obj, Ref, dig
from donegate.goal.scope import Change
from donegate.manifests.references import list_workloads, readers_by_config
from donegate_worker.apply.objects import PlannedWrite, plan, restart_write
from donegate_worker.apply.writer import Writer


async def restarts_after(
    writer: Writer, changes: Sequence[Change], due: Iterable[Ref] = (), earlier: Collection[Ref] = ()
) -> list[PlannedWrite]:
    """Plans the restarts, except for workloads that these changes roll or delete anyway.

    `earlier` are ConfigMaps and Secrets that the goal changed before. Any write to one needs a new restart.
    """
    configs = {
        one.ref: at
        for at, one in enumerate(changes)
        if one.reconfigures or (one.ref in earlier and one.verb == "update")
    }
    rolled = {one.ref: at for at, one in enumerate(changes) if one.rolls}
    workloads = await list_workloads(configs, writer)
    # Pods that wait for a config to exist start with it by themselves.
    idle = {Ref.of(obj) for obj in workloads if not _has_ready_pods(obj)}
    stale = [ref for ref in due if ref not in rolled] + [
        ref
        for config, readers in readers_by_config(configs, workloads, to_restart=True).items()
        for ref in readers
        if rolled.get(ref, -1) < configs[config]
        and not (ref in idle and changes[configs[config]].verb == "create")
    ]
    deleted = {one.ref for one in changes if one.verb == "delete"}
    return await gather_limited(
        partial(plan, writer), [restart_write(ref) for ref in dict.fromkeys(stale) if ref not in deleted]
    )


def _has_ready_pods(workload: Obj) -> bool:
    return bool(dig(workload, "status", "readyReplicas") or dig(workload, "status", "numberReady"))
