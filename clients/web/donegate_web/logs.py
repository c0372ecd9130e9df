"""Caches the logs of the goals that are open in a browser, and fetches only their new events."""

from dataclasses import dataclass

from donegate.bus.cursor import EventCursor
from donegate.client import Client
from donegate.core.concurrency import SharedRead
from donegate.goal.events import Event
from donegate.goal.evolve import fold
from donegate.goal.state import Goal

_CACHED_GOALS = 32


@dataclass(frozen=True)
class Log:
    goal: Goal
    events: list[Event]


class LogCache:
    def __init__(self, client: Client) -> None:
        self._bus = client.bus
        self._reads = SharedRead[Log]()
        # The least recently used is first.
        self._cache: dict[str, tuple[EventCursor, Log]] = {}

    async def of(self, goal_id: str) -> Log:
        return await self._reads.get(lambda: self._refresh(goal_id), goal_id)

    async def _refresh(self, goal_id: str) -> Log:
        cursor, cached = self._cache.pop(goal_id, None) or (EventCursor(self._bus, goal_id), None)
        events = await cursor.read()
        # A goal that was deleted and submitted again starts at position 1.
        if cached is None or (events and events[0].position == 1):
            goal = fold(events)
        else:
            goal, events = fold(events, cached.goal), cached.events + events
        log = Log(goal, events)
        self._cache[goal_id] = cursor, log
        if len(self._cache) > _CACHED_GOALS:
            del self._cache[next(iter(self._cache))]
        return log
