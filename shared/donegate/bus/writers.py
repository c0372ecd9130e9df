"""Tracks which goals have written each object, from the log's ChangeStarted events."""

from contextlib import suppress
from datetime import datetime

from donegate.bus import stored, wire
from donegate.bus.goal_log import GoalLog
from donegate.bus.integrity import DamagedLog
from donegate.bus.layout import GOAL
from donegate.core.concurrency import SharedRead
from donegate.core.objects import Ref
from donegate.goal.events import ChangeStarted, Event

_GOALS_PER_OBJECT = 8


class WriterIndex:
    def __init__(self, goals: GoalLog) -> None:
        self._goals = goals
        self._latest: dict[str, dict[str, datetime]] = {}
        self._sequence = 0
        self._reads = SharedRead[None]()

    async def catch_up(self) -> None:
        await self._reads.get(self._read_new_events)

    async def _read_new_events(self) -> None:
        subject = f"{GOAL}.*.ChangeStarted"
        async for message in stored.scan(self._goals.bus, "GOALS", subject, self._sequence, bulk=False):
            if fields := wire.verified_fields(message.subject, message.data):
                with suppress(DamagedLog):
                    self._record(await wire.decode(fields, self._goals.parts.get))
            self._sequence = message.sequence

    def other_goals(self, ref: Ref, goal_id: str) -> dict[str, datetime]:
        """Returns the other goals that recently wrote this object, and when."""
        return {other: at for other, at in self._latest.get(ref.key, {}).items() if other != goal_id}

    def _record(self, event: Event) -> None:
        assert isinstance(event, ChangeStarted)
        for change in () if event.for_checks else event.changes:
            earlier = list(self.other_goals(change.ref, event.goal_id).items())[-_GOALS_PER_OBJECT:]
            self._latest[change.ref.key] = dict(earlier) | {event.goal_id: event.at}
