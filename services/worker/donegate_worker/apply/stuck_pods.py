"""Frees a StatefulSet's rollout, which keeps a broken pod until that pod is deleted."""

from collections.abc import Iterable
from functools import partial

from donegate.core.concurrency import gather_limited
from donegate.goal.scope import Change
from donegate.goal.writes import ObjectWrite
from donegate_worker.apply.objects import PlannedWrite, plan
from donegate_worker.apply.stale_pods import pods_blocking_rollout
from donegate_worker.apply.writer import Writer


async def stuck_pod_deletions(writer: Writer, changes: Iterable[Change]) -> list[PlannedWrite]:
    """Plans to delete the broken pods that keep an updated StatefulSet from rolling out."""
    updated = {
        change.ref for change in changes if (change.verb, change.ref.kind) == ("update", "StatefulSet")
    }
    stuck = [
        pod
        for pods in await gather_limited(lambda ref: pods_blocking_rollout(writer, ref), updated)
        for pod in pods
    ]
    plans = await gather_limited(
        partial(plan, writer), [ObjectWrite(action="delete", ref=pod) for pod in stuck]
    )
    return [one for one in plans if all(change.disposable for change in one.changes)]
