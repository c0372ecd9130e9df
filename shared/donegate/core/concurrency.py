"""Helpers for asyncio: bounded concurrency, shared reads and safe cancellation."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from typing import Any


async def gather_limited[Item, Result](
    work: Callable[[Item], Awaitable[Result]], items: Iterable[Item], at_once: int = 16
) -> list[Result]:
    """Runs `work` on each item, and returns the results in order. The first failure cancels the rest."""
    semaphore = asyncio.Semaphore(at_once)

    async def one(item: Item) -> Result:
        async with semaphore:
            return await work(item)

    tasks = [asyncio.create_task(one(item)) for item in items]
    try:
        return [await task for task in tasks]
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


async def run_shielded[Result](work: Coroutine[Any, Any, Result], timeout: float) -> Result:
    """Runs `work`. If the caller is cancelled, it still gets `timeout` seconds to finish."""
    task = asyncio.create_task(work)
    try:
        # Not asyncio.shield, which logs a traceback if the task fails after the cancellation.
        await asyncio.wait([task])
    except asyncio.CancelledError:
        await asyncio.gather(asyncio.wait_for(task, timeout), return_exceptions=True)
        raise
    return task.result()


async def cancellable[Result](work: Awaitable[Result]) -> Result:
    """Awaits `work` so that it can be cancelled. Some nats-py calls swallow a cancellation."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task])
    except asyncio.CancelledError:
        await stop(task)
        raise
    return task.result()


async def stop(task: asyncio.Future[Any]) -> None:
    """Cancels a task until it ends, and discards its result."""
    while task.cancel():
        await asyncio.wait([task], timeout=1)
    await asyncio.gather(task, return_exceptions=True)


class SharedRead[Value]:
    """Lets concurrent callers share one read. It starts after they asked, so it is never stale."""

    def __init__(self, pause: float = 0) -> None:
        """Reads with the same key run one at a time, `pause` seconds apart."""
        self._pause = pause
        self._queued: dict[Hashable, asyncio.Task[Value]] = {}
        self._latest: dict[Hashable, asyncio.Task[Value]] = {}

    async def get(self, read: Callable[[], Awaitable[Value]], key: Hashable = None) -> Value:
        task = self._queued.get(key)
        if task is None:
            task = asyncio.create_task(self._run(read, key, self._latest.get(key)))
            # If every caller is cancelled, asyncio would log the error as never retrieved.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._queued[key] = self._latest[key] = task
        await asyncio.wait([task])
        return task.result()

    async def _run(
        self, read: Callable[[], Awaitable[Value]], key: Hashable, previous: asyncio.Task[Value] | None
    ) -> Value:
        if previous:
            await asyncio.wait([previous])
            await asyncio.sleep(self._pause)
        del self._queued[key]
        try:
            return await read()
        finally:
            if key not in self._queued:
                del self._latest[key]
