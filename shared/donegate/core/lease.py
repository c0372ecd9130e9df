"""Keeps a lease alive while a block of code runs. Where the lease is stored is up to the caller."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from donegate.core.concurrency import stop


@asynccontextmanager
async def renewing(
    renew: Callable[[], Awaitable[object]], interval: float, *, ignore: tuple[type[Exception], ...] = ()
) -> AsyncIterator[None]:
    """Calls `renew` at each interval. An error that is not ignored cancels the block, and is raised."""

    async def keep_renewing(block: asyncio.Timeout) -> None:
        try:
            while True:
                await asyncio.sleep(interval)
                with suppress(*ignore):
                    await renew()
        except Exception as error:
            failures.append(error)
            block.reschedule(0)

    failures: list[Exception] = []
    try:
        # A TaskGroup would also cancel the block, but would wrap the block's own errors in a group.
        async with asyncio.timeout(None) as block:
            renewals = asyncio.create_task(keep_renewing(block))
            try:
                yield
            finally:
                await stop(renewals)
    except TimeoutError:
        if not failures:
            raise
    if failures:
        raise failures[0]
