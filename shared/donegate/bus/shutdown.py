"""A service that stops gives its messages back at once. One that it drops would wait out the lease."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from donegate.bus.deliveries import WorkerPool
from donegate.core.concurrency import cancellable

_PATIENCE = 2


@asynccontextmanager
async def graceful_shutdown(nc: Client, inbox: str, pools: Collection[WorkerPool]) -> AsyncIterator[None]:
    """Stop the subscribers within it. They drop what their open pulls still bring, so this listens too."""
    late: list[Msg] = []

    async def catch(message: Msg) -> None:
        if message.reply:
            late.append(message)

    listener = await nc.subscribe(f"{inbox}*", cb=catch) if pools and nc.is_connected else None

    async def round_trip(step: Callable[[], Awaitable[None]]) -> None:
        if listener and nc.is_connected:
            with suppress(nats.errors.Error, TimeoutError):
                async with asyncio.timeout(_PATIENCE):
                    await cancellable(step())

    await asyncio.gather(*(pool.close() for pool in pools))
    # What was sent before the listener began has this long to reach its pool.
    await round_trip(nc.flush)
    yield
    if listener:
        await round_trip(listener.drain)
    unfinished = (*late, *(message for pool in pools for message in pool.unfinished))
    for message in {message.reply: message for message in unfinished}.values():
        with suppress(nats.errors.Error):
            # Long enough for the other servers of a cluster to learn that our pulls have gone.
            await message.nak(0.2)
