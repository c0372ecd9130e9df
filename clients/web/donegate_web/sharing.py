"""Many dashboards ask the same thing after the same event. One answer serves them all."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable


class Shared[Value]:
    """Callers share only a load that begins after they asked, so each sees its own writes."""

    def __init__(self, rest: float = 0) -> None:
        self._rest = rest
        self._waiting: dict[Hashable, asyncio.Task[Value]] = {}
        self._last: dict[Hashable, asyncio.Task[Value]] = {}

    async def get(self, key: Hashable, load: Callable[[], Awaitable[Value]]) -> Value:
        if key not in self._waiting:
            task = asyncio.create_task(self._load(key, load, self._last.get(key)))
            self._waiting[key] = self._last[key] = task
        return await asyncio.shield(self._waiting[key])

    async def _load(
        self, key: Hashable, load: Callable[[], Awaitable[Value]], before: asyncio.Task[Value] | None
    ) -> Value:
        if before:
            await asyncio.wait([before])
            await asyncio.sleep(self._rest)
        del self._waiting[key]
        try:
            return await load()
        finally:
            if key not in self._waiting:
                del self._last[key]
