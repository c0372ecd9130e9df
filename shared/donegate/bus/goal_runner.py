"""Wakes a service for a goal, has it do what it owes, and counts its failures in the log."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

from donegate import telemetry
from donegate.bus.deliveries import Delivery, backoff, dead_letter
from donegate.bus.goal_log import EventRejected, GoalLog
from donegate.bus.layout import GOAL, Consumer
from donegate.bus.service import Service
from donegate.core import clock
from donegate.core.masking import masking_scope
from donegate.errors import BadInput, DonegateError, Unavailable
from donegate.goal.events import GoalBlocked, StepFailed
from donegate.goal.pending import PendingWork
from donegate.goal.state import Goal

log = logging.getLogger(__name__)

# Returns None when done, or the seconds to wait, which holds no slot.
Perform = Callable[[Goal, PendingWork], Awaitable[float | None]]

# Another replica may be the one that these wake, so every replica listens for them too.
_INTERRUPTIONS = (
    "GoalPaused",
    "GoalCleared",
    "GoalDismissed",
    "AmendmentRequested",
    "OfferDecided",
    "GoalBlocked",
    "WatchEnded",
)


class GoalRunner:
    def __init__(
        self,
        service: Service,
        goals: GoalLog,
        consumer: Consumer,
        owed: Callable[[Goal], PendingWork | None],
        perform: Perform,
        *,
        slots: int | None = None,
        look_every: float | None = None,
    ) -> None:
        self._service = service
        self._settings = service.settings
        self._goals = goals
        self._owed = owed
        self._perform = perform
        self._look_every = look_every or service.settings.lease / 2
        self._in_flight: dict[str, asyncio.Event] = {}
        service.consume(consumer, self._on_wake, slots=slots)
        for event in _INTERRUPTIONS:
            service.listen(f"{GOAL}.*.{event}", self._notify)

    def _notify(self, subject: str, _: bytes = b"") -> None:
        if notified := self._in_flight.get(subject.split(".")[2]):
            notified.set()

    async def _on_wake(self, delivery: Delivery) -> float | None:
        goal_id = delivery.subject.split(".")[2]
        if goal_id in self._in_flight:
            self._notify(delivery.subject)
            # Acknowledged only once nothing is owed, so that a crash loses no wake-up.
            return self._settings.lease
        telemetry.current_goal.set(goal_id)
        notified = self._in_flight[goal_id] = asyncio.Event()
        try:
            while True:
                notified.clear()
                wait = await self._settle(goal_id, delivery, notified)
                if not notified.is_set():
                    return wait
        finally:
            del self._in_flight[goal_id]

    async def _settle(self, goal_id: str, delivery: Delivery, notified: asyncio.Event) -> float | None:
        goal = await self._goals.find(goal_id, including=delivery.sequence)
        while goal and (duty := self._owed(goal)):
            if goal.retry and (wait := clock.until(goal.retry.retry_at)) > 0:
                return wait
            with masking_scope():
                try:
                    if (pause := await self._while_owed(goal, duty, notified)) is not None:
                        return pause
                except EventRejected:
                    pass
                except Exception as error:
                    await self._failed(goal, duty, delivery, error)
            before, goal = goal, await self._goals.find(goal_id)
            if goal is before and self._owed(goal):
                return self._settings.lease
        return None

    async def _while_owed(self, goal: Goal, duty: PendingWork, notified: asyncio.Event) -> float | None:
        work = asyncio.create_task(self._traced(goal, duty))
        work.add_done_callback(lambda _: notified.set())
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._look_every):
                        await notified.wait()
                notified.clear()
                if work.done():
                    return work.result()
                with suppress(Unavailable):
                    if self._owed(await self._goals.load(goal.id)) != duty:
                        return None
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    async def _traced(self, goal: Goal, duty: PendingWork) -> float | None:
        name = f"{self._service.name} {duty.name}"
        with telemetry.span(name, {"donegate.goal.id": goal.id}, parent=goal.opened.trace, kind="CONSUMER"):
            return await self._perform(goal, duty)

    async def _failed(self, goal: Goal, duty: PendingWork, delivery: Delivery, error: Exception) -> None:
        name = self._service.name
        if isinstance(error, DonegateError):
            reason = error.message
            log.warning("the %s failed: %s", name, reason)
        else:
            reason = f"internal error in the {name}: {type(error).__name__}"
            log.error("the %s failed", name, exc_info=error)
        goal = await self._goals.load(goal.id)
        if self._owed(goal) != duty:
            return
        event: GoalBlocked | StepFailed
        if isinstance(error, DonegateError) and not isinstance(error, Unavailable):
            bad_input = isinstance(error, BadInput)
            event = GoalBlocked(code="bad_input" if bad_input else "failed", reason=reason, epoch=goal.epoch)
        elif goal.failures + 1 < self._settings.max_failures:
            delay = timedelta(seconds=backoff(self._settings.retry_delay, goal.failures))
            event = StepFailed(service=name, error=reason, retry_at=clock.now() + delay)
        else:
            reason = f"The {name} gave up after {goal.failures + 1} failures: {reason}"
            await dead_letter(self._service.bus, name, delivery, reason)
            event = GoalBlocked(code="failed", reason=reason, epoch=goal.epoch)
        with suppress(EventRejected):
            await self._goals.report(goal.id, event)
