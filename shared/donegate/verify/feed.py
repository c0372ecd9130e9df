"""One thing that is read from the cluster, once for everyone who needs it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable, Iterable
from math import inf
from time import monotonic
from typing import Any, Protocol

from donegate.checks.cluster_view import NoSuchKind, Unreadable
from donegate.cluster.errors import Forbidden, UnknownKind
from donegate.core.masking.known import leave_scope
from donegate.errors import DonegateError, Unavailable

log = logging.getLogger(__name__)

_LONGEST_REST = 1.5


class Denied(Unreadable):
    """RBAC forbids the read."""


class Interrupted(Unreadable):
    """The cluster is out of reach, perhaps only for a moment."""


class Dependant(Protocol):
    def invalidate(self) -> None: ...


class Feed:
    """Dependants name a topic, to hear only of the changes that concern them."""

    # Whether changes arrive by themselves. Otherwise dependants ask again from time to time.
    is_live = False
    # In multiples of the time that the last read took.
    _rest = 0

    def __init__(self) -> None:
        # When the latest finished read began: what is held is no older than that.
        self.read_at = -inf
        self.read_took = 0.0
        self.error: Exception | None = None
        self.dependants: dict[Hashable, set[Dependant]] = {}
        self._wanted = -inf
        # Each with the moment that it asked about, which all the criteria of one caller share.
        self._waiters: dict[Dependant, float] = {}
        self._shared_by: set[float] = set()
        self._reading: asyncio.Task[None] | None = None

    def refresh(self, since: float, waiter: Dependant | None = None) -> None:
        """Sees to a read that begins no earlier than `since`. Callers that come together share it."""
        if self.read_at >= since:
            return
        self._wanted = max(self._wanted, since)
        if waiter:
            self._waiters[waiter] = since
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._catch_up())

    def close(self) -> list[asyncio.Task[None]]:
        """Cancels its tasks, and returns them."""
        return [self._reading] if self._reading and self._reading.cancel() else []

    async def _catch_up(self) -> None:
        leave_scope()
        while self.read_at < self._wanted:
            # A rest after each read lets a crowd share the next. One caller after another does not wait.
            is_crowd = len({*self._waiters.values(), *self._shared_by}) > 2
            rest = min(self._rest * self.read_took, _LONGEST_REST) if is_crowd else 0
            if (wait := self.read_at + self.read_took + rest - monotonic()) > 0:
                await asyncio.sleep(wait)
            began = monotonic()
            try:
                await self._read()
            except Exception as error:
                self._set_error(error)
            self.read_at, self.read_took = began, monotonic() - began
            waiters, self._waiters = self._waiters, {}
            self._shared_by = set(waiters.values())
            for waiter in waiters:
                waiter.invalidate()

    async def _read(self) -> None:
        raise NotImplementedError

    def _set_error(self, error: Exception | None) -> None:
        previous, self.error = self.error, error and _as_checks_see_it(error)
        if repr(previous) != repr(self.error):
            self._announce(self.dependants)

    def _announce(self, topics: Iterable[Hashable]) -> None:
        for topic in topics:
            for dependant in self.dependants.get(topic, ()):
                dependant.invalidate()


class ProbeFeed(Feed):
    """What cannot be watched: a log, a GET, a Secret."""

    def __init__(
        self, ask: Callable[[], Awaitable[Any]], is_final: Callable[[Any], bool] = lambda _: False
    ) -> None:
        super().__init__()
        self._ask, self._is_final = ask, is_final
        self.value: Any = None

    async def _read(self) -> None:
        value = self.value if self._is_final(self.value) else await self._ask()
        self._set_error(None)
        if value != self.value:
            self.value = value
            self._announce(self.dependants)


def _as_checks_see_it(error: Exception) -> Exception:
    if isinstance(error, Unreadable | NoSuchKind):
        return error
    for cause, seen_as in ((UnknownKind, NoSuchKind), (Forbidden, Denied), (Unavailable, Interrupted)):
        if isinstance(error, cause):
            return seen_as(str(error))
    if not isinstance(error, DonegateError):
        log.error("A read failed unexpectedly", exc_info=error)
    return Unreadable(str(error) or type(error).__name__)
