"""Reads one goal's events in order, with only the rights that every client has."""

import asyncio
import zlib
from base64 import b64decode
from collections.abc import AsyncGenerator
from functools import partial
from typing import Any

from donegate.bus import subscriptions, wire
from donegate.bus.connection import Bus
from donegate.bus.layout import QUERY
from donegate.errors import Unavailable
from donegate.goal.events import Event
from donegate.goal.queries import EventsPage

_POLL_INTERVAL = 5


class EventCursor:
    """A place in one goal's log. Each event is returned once, and none is skipped."""

    def __init__(self, bus: Bus, goal_id: str) -> None:
        self._bus = bus
        self._goal_id = goal_id
        self._sequence = self._position = 0

    async def read(self) -> list[Event]:
        """Returns the stored events after the cursor. If it fails, the cursor does not move."""
        events: list[Event] = []
        sequence, more = self._sequence, True
        while more:
            query = {"goal_id": self._goal_id, "after": sequence}
            page = EventsPage.model_validate(await self._bus.request(f"{QUERY}.events", query))
            more = page.more
            for fields in page.events:
                sequence = fields["sequence"]
                events.append(await decode(self._bus, fields))
        return self._advance(sequence, events)

    async def follow(self) -> AsyncGenerator[list[Event]]:
        """Yields the stored events, and then new ones as they are appended."""
        async with subscriptions.live(self._bus, self._goal_id) as live:
            yield await self.read()
            while True:
                try:
                    events = await self._next(live)
                except Unavailable:
                    if self._bus.nc.is_closed:
                        raise
                    continue
                if events:
                    yield events

    async def _next(self, live: asyncio.Queue[subscriptions.ReceivedEvent]) -> list[Event]:
        # A live subscription can lose events, so the log is read after a gap or a silence.
        received = await subscriptions.receive(live, _POLL_INTERVAL)
        if received is None or received.fields["position"] > self._position + 1:
            return await self.read()
        if received.fields["position"] <= self._position:
            return []
        return self._advance(received.sequence, [await decode(self._bus, received.fields)])

    def _advance(self, sequence: int, events: list[Event]) -> list[Event]:
        if events:
            self._sequence, self._position = sequence, events[-1].position
        return events


async def decode(bus: Bus, fields: dict[str, Any]) -> Event:
    """Builds an event from its fields. If it was too large for one message, its parts are fetched."""
    return await wire.decode(dict(fields), partial(_fetch_parts, bus))


async def _fetch_parts(bus: Bus, goal_id: str, name: str) -> bytes:
    chunks = []
    for index in range(int(name.split("-")[1])):
        part = await bus.request(f"{QUERY}.part", {"goal_id": goal_id, "name": name, "index": index})
        chunks.append(b64decode(part["data"]))
    return zlib.decompress(b"".join(chunks))
