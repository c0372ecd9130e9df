"""Keeps two goals from writing the same object at the same time. A stopped goal gives way to a newer one."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from donegate.bus.goal_log import EventRejected, GoalLog
from donegate.core import clock
from donegate.core.objects import Ref
from donegate.goal.events import GoalSuperseded, ReplyReceived
from donegate.goal.scope import PreviewedChange
from donegate.goal.state import Goal
from donegate_worker.apply.guards import ApprovalRequired
from donegate_worker.context import WorkerContext

# A lease that is longer than this is taken to be held, without waiting for a renewal.
_LONGEST_WAIT = 30


async def require_sole_writer(context: WorkerContext, goal: Goal, changes: Sequence[PreviewedChange]) -> None:
    """Asks the person if another goal has written one of these objects, unless they have replied since."""
    writers, goals = context.writers, context.goals
    existing = [change.ref for change in changes if change.verb != "create"]
    if not existing:
        return
    await writers.catch_up()
    replied = max((event.at for event in goal.work.inputs if isinstance(event, ReplyReceived)), default=None)
    others = {
        other_id: ref
        for ref in existing
        for other_id, at in writers.other_goals(ref, goal.id).items()
        if not (replied and replied > at)
    }
    for other_id, ref in others.items():
        other = await goals.find_undamaged(other_id)
        if other and other.opened.cluster.same_as(goal.opened.cluster):
            await _resolve_conflict(goal, other, ref, goals, context.assignment.temporary)


async def _resolve_conflict(goal: Goal, other: Goal, ref: Ref, goals: GoalLog, temporary: bool) -> None:
    other = await _after_renewal_or_expiry(other, goals)
    if _is_stopped(other, temporary) and _was_approved_before(other, goal):
        with suppress(EventRejected):
            superseded = GoalSuperseded(by_goal=goal.id, ref=ref)
            await goals.report(other.id, superseded, lambda now: _is_stopped(now, temporary))
            return
        other = await goals.find_undamaged(other.id) or other
    if other.status == "active" and not _is_stopped(other, temporary):
        raise ApprovalRequired(
            "conflict",
            f"Goal {other.id} ({other.objective[:80]}) is active, and has also changed {ref}. "
            "Wait for it, or clear it.",
        )


async def _after_renewal_or_expiry(other: Goal, goals: GoalLog) -> Goal:
    """Waits until its lease is renewed or expires, since its command may just have been killed."""
    lease = other.lease
    while lease and other.lease == lease and other.status == "active":
        if not 0 < clock.until(lease.expires_at) < _LONGEST_WAIT:
            break
        await asyncio.sleep(0.2)
        other = await goals.find_undamaged(other.id) or other
    return other


def _is_stopped(goal: Goal, temporary: bool) -> bool:
    if goal.lease is None:
        # A temporary stack runs no goal that has no lease.
        return goal.status == "active" and temporary
    return goal.status == "paused" or (goal.status == "active" and goal.lease_expired(clock.now()))


def _was_approved_before(other: Goal, goal: Goal) -> bool:
    return bool(
        other.planning.approval
        and goal.planning.approval
        and other.planning.approval.at < goal.planning.approval.at
    )
