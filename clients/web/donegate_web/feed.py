"""One subscription to every goal's events, shared by all who listen. Nobody misses one."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

from donegate.bus import subscriptions
from donegate.bus.connection import Bus
from donegate.bus.subscriptions import ReceivedEvent
from donegate.errors import Unavailable
from donegate_web.replay import last_sequence, replay

log = logging.getLogger(__name__)

_REMEMBERED_BYTES = 8 << 20
_QUIET = 10
# In a burst, a listener is woken once for many events.
_GATHER = 0.05


@dataclass(frozen=True, slots=True)
class Notice:
    """An event, spelt once for all listeners."""

    sequence: int
    goal_id: str
    type: str
    whole: str
    brief: str

    @classmethod
    def of(cls, heard: ReceivedEvent) -> Self:
        brief = {name: heard.fields[name] for name in ("goal_id", "type", "position")}
        return cls(
            heard.sequence, brief["goal_id"], brief["type"], json.dumps(heard.fields), json.dumps(brief)
        )


class EventFeed:
    def __init__(self, bus: Bus) -> None:
        self.observers: list[Callable[[Notice], None]] = []
        self._bus = bus
        # Holds every event after `_forgotten`, up to `_latest`.
        self._recent: deque[Notice] = deque()
        self._forgotten = self._latest = self._size = 0
        self._started = asyncio.Event()
        self._news = asyncio.Event()
        self._pump: asyncio.Task[None] | None = None
        self._closed = False

    async def start(self) -> int:
        """Returns the latest event's sequence. Observers are told of all that follow it."""
        if not (self._pump or self._closed):
            self._pump = asyncio.create_task(self._run())
        try:
            async with asyncio.timeout(_QUIET):
                await self._started.wait()
        except TimeoutError:
            raise Unavailable("the bus does not answer") from None
        return self._latest

    async def close(self) -> None:
        self._closed = True
        self._news.set()
        if self._pump:
            self._pump.cancel()
            await asyncio.wait([self._pump])

    async def after(self, sequence: int) -> AsyncGenerator[list[Notice]]:
        """Events in batches, until the feed closes. An empty batch marks a quiet spell."""
        while not self._closed:
            if sequence < self._forgotten:
                reached = self._forgotten
                async with aclosing(replay(self._bus, sequence)) as stored:
                    async for heard in stored:
                        if self._closed:
                            return
                        reached = max(reached, heard.sequence)
                        yield [Notice.of(heard)]
                sequence = reached
            elif sequence < self._latest:
                batch, sequence = self._since(sequence), self._latest
                yield batch
                await asyncio.sleep(_GATHER)
            else:
                try:
                    async with asyncio.timeout(_QUIET):
                        await self._news.wait()
                except TimeoutError:
                    yield []

    def _since(self, sequence: int) -> list[Notice]:
        return list(takewhile(lambda notice: notice.sequence > sequence, reversed(self._recent)))[::-1]

    async def _run(self) -> None:
        while True:
            try:
                await self._listen()
            except Exception as error:
                log.warning("The dashboard lost the bus, and will try again: %s", error)
                await asyncio.sleep(1)

    async def _listen(self) -> None:
        async with subscriptions.live(self._bus, "*") as live:
            if not self._started.is_set():
                self._forgotten = self._latest = await last_sequence(self._bus)
                self._started.set()
            while True:
                heard = None
                with suppress(TimeoutError):
                    async with asyncio.timeout(_QUIET):
                        heard = await live.get()
                if heard and heard.sequence == self._latest + 1:
                    self._add(heard)
                # A live subscription misses what is published while the bus is out of reach.
                elif (heard.sequence if heard else await last_sequence(self._bus)) > self._latest:
                    async for missed in replay(self._bus, self._latest):
                        self._add(missed)

    def _add(self, heard: ReceivedEvent) -> None:
        notice = Notice.of(heard)
        self._recent.append(notice)
        self._latest, self._size = notice.sequence, self._size + len(notice.whole)
        while self._size > _REMEMBERED_BYTES:
            oldest = self._recent.popleft()
            self._forgotten, self._size = oldest.sequence, self._size - len(oldest.whole)
        for observer in self.observers:
            observer(notice)
        woken, self._news = self._news, asyncio.Event()
        woken.set()
