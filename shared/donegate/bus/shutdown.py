"""Naks a stopping service's messages, so that another replica need not wait for their ack timeout."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from donegate.bus.deliveries import WorkerPool
from donegate.core.concurrency import cancellable

_TIMEOUT = 2


@asynccontextmanager
async def graceful_shutdown(nc: Client, inbox: str, pools: Collection[WorkerPool]) -> AsyncIterator[None]:
    """Stops the pools, and naks unfinished messages after the block, which must stop the subscribers."""
    late: list[Msg] = []

    async def collect(message: Msg) -> None:
        if message.reply:
            late.append(message)

    # A stopped subscriber drops the messages that its open pull requests still receive.
    listener = await nc.subscribe(f"{inbox}*", cb=collect) if pools and nc.is_connected else None

    async def round_trip(step: Callable[[], Awaitable[None]]) -> None:
        if listener and nc.is_connected:
            with suppress(nats.errors.Error, TimeoutError):
                async with asyncio.timeout(_TIMEOUT):
                    await cancellable(step())

    await asyncio.gather(*(pool.close() for pool in pools))
    # Messages that were sent before the listener started must reach their pool first.
    await round_trip(nc.flush)
    yield
    if listener:
        await round_trip(listener.drain)
    unfinished = (*late, *(message for pool in pools for message in pool.unfinished))
    for message in {message.reply: message for message in unfinished}.values():
        with suppress(nats.errors.Error):
            # Long enough for the other servers of a cluster to learn that our pull requests are gone.
            await message.nak(0.2)
