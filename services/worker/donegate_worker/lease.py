"""One goal has one worker. It holds a lease in the log, and every report that it makes names it."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any

from donegate.bus.goal_log import EventRejected, GoalLog
from donegate.core import clock
from donegate.core.concurrency import run_shielded
from donegate.errors import Unavailable
from donegate.goal import events as e
from donegate.goal.state import Goal


class WorkerLease:
    def __init__(self, goals: GoalLog, goal: Goal, worker: str) -> None:
        self._goals = goals
        self._worker = worker
        # As of the latest report.
        self.goal = goal
        self._checklist: tuple[e.ChecklistItem, ...] | None = None

    @property
    def checklist(self) -> tuple[e.ChecklistItem, ...]:
        return self.goal.work.checklist if self._checklist is None else self._checklist

    def tick(self, checklist: tuple[e.ChecklistItem, ...]) -> None:
        """The checklist rides on the next report, which saves a write to disk."""
        self._checklist = None if checklist == self.goal.work.checklist else checklist

    async def report(self, event: e.WorkerEvent) -> None:
        """Raises Dropped if the goal has moved on, or another worker has taken it over."""
        checklist, self._checklist = self._checklist, None
        signed = event.model_copy(update={"worker": self._worker, "checklist": checklist})
        self.goal = await self._goals.report(self.goal.id, signed, self._is_same_round)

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

    def _is_same_round(self, goal: Goal) -> bool:
        """A worker that was frozen must not pass its work off as that of a later revision or attempt."""
        return (goal.planning.approval, goal.work.attempts) == (
            self.goal.planning.approval,
            self.goal.work.attempts,
        )


def new_worker_name() -> str:
    return secrets.token_hex(6)


def wait_for_other(goal: Goal, worker: str) -> float:
    """The seconds for which another worker's lease still runs."""
    return (
        max(clock.until(goal.work.claim.until), 0)
        if goal.work.claim and goal.work.claim.worker != worker
        else 0
    )


@asynccontextmanager
async def hold_lease(goals: GoalLog, goal: Goal, worker: str, lease: float) -> AsyncIterator[WorkerLease]:
    claim = WorkerLease(goals, goal, worker)
    await claim.renew(lease)
    renewals = asyncio.create_task(_keep(claim, lease))
    try:
        yield claim
    finally:
        renewals.cancel()
        await run_shielded(claim.release(), timeout=2)


async def _keep(claim: WorkerLease, lease: float) -> None:
    while True:
        await asyncio.sleep(lease / 2)
        with suppress(EventRejected, Unavailable):
            await claim.renew(lease)
