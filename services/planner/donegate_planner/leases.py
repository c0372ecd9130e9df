"""Pauses a goal whose command has stopped renewing its lease, as after kill -9."""

import asyncio

from donegate.bus.goal_log import GoalLog
from donegate.core import clock
from donegate.goal.assignment import Assignment
from donegate.goal.events import GoalPaused
from donegate.goal.state import Goal


async def pause_if_expired(goals: GoalLog, goal: Goal, assignment: Assignment) -> None:
    """The log already admits no write, so there is time to let a holder that was only cut off come back."""
    lease = goal.lease
    if lease is None or not goal.lease_expired(clock.now()):
        return
    # A temporary stack may end at once, and no command that still runs waits this long for one.
    if not (assignment.temporary and lease.expires_at < assignment.started_at):
        await asyncio.sleep(2 * lease.renewal_interval)
    paused = GoalPaused(by="donegate", lease_expired=True)
    await goals.append(goal.id, lambda now: paused if now.is_busy and now.lease == lease else None)
