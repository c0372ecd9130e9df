"""Retries and polling, with exponential backoff and a limit on attempts or time."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from math import inf


def backoff(first: float, failures: int, longest: float = 60) -> float:
    """Returns the delay in seconds, doubled for each earlier failure."""
    return min(first * 2.0 ** min(failures, 16), longest)


@dataclass(kw_only=True)
class Retry:
    """Counts the attempts at one operation, and waits between them. Make a new one for each operation."""

    attempts: float = inf
    timeout: float = inf
    delay: float = 0
    # If set, the delay doubles after each failure, up to this.
    max_delay: float | None = None
    # Each delay is longer by a random share, up to this one.
    jitter: float = 0

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Starts again from the first attempt."""
        self._failures = 0
        self._deadline = time.monotonic() + self.timeout

    async def wait(self, at_least: float = 0) -> bool:
        """Sleeps until the next attempt is due. Returns False at once if no attempt is left."""
        if self._failures + 1 >= self.attempts or time.monotonic() >= self._deadline:
            return False
        delay = backoff(self.delay, self._failures, self.max_delay or self.delay)
        self._failures += 1
        await asyncio.sleep(max(delay * random.uniform(1, 1 + self.jitter), at_least))
        return True

    async def call[Result, Error: Exception](
        self,
        operation: Callable[[], Awaitable[Result]],
        on: type[Error],
        when: Callable[[Error], bool] = lambda _: True,
    ) -> Result:
        """Calls `operation` again after each matching error. The last error is raised."""
        while True:
            try:
                return await operation()
            except on as error:
                if not (when(error) and await self.wait()):
                    raise

    async def until(self, condition: Callable[[], Awaitable[object]]) -> bool:
        """Polls until `condition` is true. Returns False if the attempts run out first."""
        while not await condition():
            if not await self.wait():
                return False
        return True
