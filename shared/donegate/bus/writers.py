"""Which goals have written each object, read from the log's ChangeStarted events."""

import asyncio
from contextlib import suppress
from datetime import datetime

from donegate.bus import stored, wire
from donegate.bus.goal_log import GoalLog
from donegate.bus.integrity import DamagedLog
from donegate.bus.layout import GOAL
from donegate.core.objects import Ref
from donegate.goal.events import ChangeStarted, Event

_REMEMBERED = 8


class Writers:
    def __init__(self, goals: GoalLog) -> None:
        self._goals = goals
        self._latest: dict[str, dict[str, datetime]] = {}
        self._sequence = 0
        self._asked = self._answered = 0
        self._lock = asyncio.Lock()

    async def catch_up(self) -> None:
        """Callers who wait together share one read."""
        self._asked += 1
        mine = self._asked
        async with self._lock:
            if self._answered >= mine:
                return
            asked = self._asked
            subject = f"{GOAL}.*.ChangeStarted"
            async for message in stored.scan(self._goals.bus, "GOALS", subject, self._sequence, bulk=False):
                if fields := wire.genuine(message.subject, message.data):
                    with suppress(DamagedLog):
                        self._note(await wire.decode(fields, self._goals.parts.get))
                self._sequence = message.sequence
            self._answered = asked

    def others(self, ref: Ref, goal_id: str) -> dict[str, datetime]:
        """The other goals that have lately written this object, and when."""
        return {other: at for other, at in self._latest.get(ref.key, {}).items() if other != goal_id}

    def _note(self, event: Event) -> None:
        assert isinstance(event, ChangeStarted)
        for change in event.changes:
            earlier = list(self.others(change.ref, event.goal_id).items())[-_REMEMBERED:]
            self._latest[change.ref.key] = dict(earlier) | {event.goal_id: event.at}
