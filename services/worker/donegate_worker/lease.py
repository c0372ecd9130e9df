"""A worker's lease on a goal. It is stored in the log, which accepts only the holder's events."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any

from donegate.bus.goal_log import EventRejected, GoalLog
from donegate.core import clock
from donegate.core.concurrency import run_shielded
from donegate.core.lease import renewing
from donegate.errors import Unavailable
from donegate.goal import events as e
from donegate.goal.state import Goal


class WorkerLease:
    def __init__(self, goals: GoalLog, goal: Goal, worker: str) -> None:
        self._goals = goals
        self._worker = worker
        # The state after the latest report.
        self.goal = goal
        self._checklist: tuple[e.ChecklistItem, ...] | None = None

    @property
    def checklist(self) -> tuple[e.ChecklistItem, ...]:
        return self.goal.work.checklist if self._checklist is None else self._checklist

    def set_checklist(self, checklist: tuple[e.ChecklistItem, ...]) -> None:
        """Sets the checklist. It is stored with the next report, which saves a write to disk."""
        self._checklist = None if checklist == self.goal.work.checklist else checklist

    async def report(self, event: e.WorkerEvent) -> None:
        """Appends an event. Raises EventRejected if it is outdated, or another worker has the lease."""
        checklist, self._checklist = self._checklist, None
        signed = event.model_copy(update={"worker": self._worker, "checklist": checklist})
        self.goal = await self._goals.report(self.goal.id, signed, self._is_same_attempt)

    async def block(self, code: e.BlockCode, reason: str, **details: Any) -> None:
        if self._checklist is not None:
            await self.report(e.ChecklistUpdated())
        blocked = e.GoalBlocked(
            code=code, reason=reason, epoch=self.goal.epoch, worker=self._worker, **details
        )
        self.goal = await self._goals.report(self.goal.id, blocked)

    async def renew(self, lease: float) -> None:
        await self.report(e.WorkClaimed(until=clock.now() + timedelta(seconds=lease)))

    async def release(self) -> None:
        if self.goal.work.claim and self.goal.work.claim.worker == self._worker:
            with suppress(EventRejected, Unavailable):
                await self.report(e.WorkReleased())

    def _is_same_attempt(self, goal: Goal) -> bool:
        # A worker that was frozen must not report its old work for a later revision or attempt.
        return (goal.planning.approval, goal.work.attempts) == (
            self.goal.planning.approval,
            self.goal.work.attempts,
        )


def other_lease_remaining(goal: Goal, worker: str) -> float:
    """Returns the seconds until another worker's lease expires, or 0."""
    claim = goal.work.claim
    return max(clock.until(claim.until), 0) if claim and claim.worker != worker else 0


@asynccontextmanager
async def hold_lease(goals: GoalLog, goal: Goal, worker: str, seconds: float) -> AsyncIterator[WorkerLease]:
    lease = WorkerLease(goals, goal, worker)
    await lease.renew(seconds)
    try:
        async with renewing(lambda: lease.renew(seconds), seconds / 2, ignore=(EventRejected, Unavailable)):
            yield lease
    finally:
        await run_shielded(lease.release(), timeout=2)
