"""One caller's questions, each asked again only when something that it read has changed."""

import asyncio
from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import UTC, datetime
from time import monotonic
from typing import Any, Self

from donegate.checks.cluster_view import NotReadYet
from donegate.checks.context import GoalFacts
from donegate.verify.cel_results import CelResults
from donegate.verify.check_run import CheckRun
from donegate.verify.feed import Feed
from donegate.verify.feeds import Feeds

_FASTEST_POLL, _SLOWEST_POLL = 0.5, 30.0
# Reads are not retried for ever, but a stalled connection takes longer than this to show.
READ_TIMEOUT = 60.0


class Session:
    def __init__(self, feeds: Feeds, goal: GoalFacts) -> None:
        self.feeds, self.goal = feeds, goal
        self.began = monotonic()
        self.cells: list[Cell[Any]] = []
        self.dirty: dict[Cell[Any], None] = {}
        self.unread: set[Cell[Any]] = set()
        self._woken = asyncio.Event()
        self._rested_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for cell in self.cells:
            cell.close()

    def invalidate(self) -> None:
        self._woken.set()

    async def catch_up(self, timeout: float = READ_TIMEOUT) -> None:
        """Returns when every cell has been computed from the same moment, or else `unread` says which not."""
        deadline = monotonic() + timeout
        while True:
            self._compute()
            if not self.unread or monotonic() >= deadline:
                return
            await self.wait(deadline)

    async def confirm(self, older_than: float, timeout: float = READ_TIMEOUT) -> None:
        """Reads again what was last read a while ago. A watch can fall silent without saying so."""
        now = monotonic()
        feeds = {feed for cell in self.cells for feed in cell.feeds if feed.read_at < now - older_than}
        while feeds := {feed for feed in feeds if feed.read_at < now}:
            if monotonic() > now + timeout:
                self.unread.update(cell for cell in self.cells if cell.feeds & feeds)
                return
            self._woken.clear()
            for feed in feeds:
                feed.refresh(now, self)
            await self.wait(now + timeout)
        await self.catch_up(timeout)

    async def wait(self, deadline: float | None) -> None:
        """Until something changes."""
        with suppress(TimeoutError):
            async with asyncio.timeout(None if deadline is None else deadline - monotonic()):
                await self._woken.wait()
        # Resting as long as the last round took lets a storm of changes be judged in a few rounds.
        await asyncio.sleep(max(0, self._rested_at - monotonic()))

    def _compute(self) -> None:
        began = monotonic()
        self._woken.clear()
        dirty, self.dirty = self.dirty, {}
        for cell in dirty:
            cell.compute()
        took = monotonic() - began
        self._rested_at = monotonic() + took if took > 0.02 and not self.unread else 0


class Cell[Value]:
    """A value that follows the cluster."""

    def __init__(self, session: Session, derive: Callable[[CheckRun], Value]) -> None:
        self.value: Value | None = None
        self.feeds: set[Feed] = set()
        self._session, self._derive = session, derive
        self._used: set[tuple[Feed, Hashable]] = set()
        self._cel = CelResults(self.invalidate)
        self._alarm: asyncio.TimerHandle | None = None
        self._poll: asyncio.TimerHandle | None = None
        self._is_closed = False
        session.cells.append(self)
        self.invalidate()

    def invalidate(self) -> None:
        if not self._is_closed:
            self._session.dirty[self] = None
            self._session.invalidate()

    def compute(self) -> None:
        session = self._session
        if self._cel.is_waiting:
            return
        self._cel.begin_run()
        look = CheckRun(session.feeds, session.goal, session.began, self._cel)
        with suppress(NotReadYet):
            value = self._derive(look)
        interrupted = bool(look.stale) or self._cel.interrupted
        # An interrupted run has not yet asked for all that it needs, so it lets go of nothing.
        self._depend_on(look.used | self._used if interrupted else look.used)
        for feed in look.stale:
            feed.refresh(session.began, self)
        if interrupted:
            session.unread.add(self)
        else:
            session.unread.discard(self)
            self.accept(value)
            self._keep_polling()

    @property
    def is_evaluating(self) -> bool:
        return self._cel.interrupted

    def accept(self, value: Value) -> None:
        self.value = value

    def poll_every(self) -> float:
        return _SLOWEST_POLL

    def wake_at(self, moment: datetime | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        if moment:
            delay = max((moment - datetime.now(UTC)).total_seconds(), 0.01)
            self._alarm = asyncio.get_running_loop().call_later(delay, self.invalidate)

    def close(self) -> None:
        self._is_closed = True
        self._cel.close()
        self._depend_on(set())
        self.wake_at(None)
        self._keep_polling()

    def _depend_on(self, used: set[tuple[Feed, Hashable]]) -> None:
        for feed, topic in used - self._used:
            self._session.feeds.subscribe(feed, topic, self)
        for feed, topic in self._used - used:
            self._session.feeds.unsubscribe(feed, topic, self)
        self._used, self.feeds = used, {feed for feed, _ in used}

    def _keep_polling(self) -> None:
        """Asks again for what cannot be watched, and never spends most of its time on that."""
        if self._poll:
            self._poll.cancel()
        if polled := [feed for feed in self.feeds if not feed.is_live or feed.error]:
            pace = min(max(self.poll_every(), _FASTEST_POLL), _SLOWEST_POLL)
            for feed in polled:
                feed.refresh(monotonic() - max(0.9 * pace, 4 * feed.read_took))
            self._poll = asyncio.get_running_loop().call_later(pace, self._keep_polling)
