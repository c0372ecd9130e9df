"""A StatefulSet that was given a corrected template keeps its broken pod until that pod is deleted."""

from collections.abc import Iterable

from donegate.core.concurrency import gather_limited
from donegate.goal.scope import Change
from donegate.goal.writes import ObjectWrite
from donegate_worker.apply.objects import PlannedWrite
from donegate_worker.apply.stale_pods import holding_up
from donegate_worker.apply.write_path import WritePath


async def deletions_after(path: WritePath, changes: Iterable[Change]) -> list[PlannedWrite]:
    updated = {
        change.ref for change in changes if (change.verb, change.ref.kind) == ("update", "StatefulSet")
    }
    stuck = [
        pod
        for pods in await gather_limited(lambda ref: holding_up(path.writer, ref), updated)
        for pod in pods
    ]
    plans = await gather_limited(path.plan, [ObjectWrite(action="delete", ref=pod) for pod in stuck])
    return [plan for plan in plans if all(change.disposable for change in plan.changes)]
