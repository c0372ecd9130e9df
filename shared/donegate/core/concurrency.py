"""Running many things at once, and finishing what must not be cut short."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any


async def gather_limited[Item, Result](
    work: Callable[[Item], Awaitable[Result]], items: Iterable[Item], at_once: int = 16
) -> list[Result]:
    """Results in order. Nothing is left running behind a failure, and the earliest item's is raised."""
    room = asyncio.Semaphore(at_once)

    async def one(item: Item) -> Result:
        async with room:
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
    """If the caller is cancelled, the work still has `patience` seconds to finish."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(asyncio.wait_for(task, timeout), return_exceptions=True)
        raise


async def cancellable[Result](work: Awaitable[Result]) -> Result:
    """Awaits one of nats-py's waits, some of which swallow a cancellation."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await stop(task)
        raise


async def stop(task: asyncio.Future[Any]) -> None:
    """Cancels it until it ends, and drops its outcome."""
    while task.cancel():
        await asyncio.wait([task], timeout=1)
    await asyncio.gather(task, return_exceptions=True)
