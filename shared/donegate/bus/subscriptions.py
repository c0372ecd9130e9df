"""Delivers goal events to clients, live or through a durable consumer."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

import nats.errors
from nats.aio.msg import Msg

from donegate.bus import wire
from donegate.bus.connection import Bus
from donegate.bus.layout import GOAL
from donegate.core.concurrency import cancellable
from donegate.core.lease import renewing
from donegate.errors import BadInput, Refused, Unavailable

_NO_CONSUMER = 10014
_ACK_WAIT = 30
_BACKLOG = 1000


@dataclass(frozen=True)
class ReceivedEvent:
    sequence: int
    fields: dict[str, Any]


@asynccontextmanager
async def live(bus: Bus, goal_id: str) -> AsyncIterator[asyncio.Queue[ReceivedEvent]]:
    """Queues events as they are published. A slow or disconnected reader misses some."""
    queue: asyncio.Queue[ReceivedEvent] = asyncio.Queue(_BACKLOG)

    async def on_message(message: Msg) -> None:
        if fields := wire.verified_fields(message.subject, message.data):
            with suppress(asyncio.QueueFull):
                queue.put_nowait(ReceivedEvent(int((message.headers or {})["Nats-Sequence"]), fields))

    async with bus.subscribed(f"{GOAL}.{goal_id}.*", on_message):
        yield queue


async def receive(live: asyncio.Queue[ReceivedEvent], timeout: float) -> ReceivedEvent | None:
    """Returns the next live event, or None after the timeout."""
    with suppress(TimeoutError):
        return await asyncio.wait_for(live.get(), timeout)
    return None


async def declare(bus: Bus, name: str, events: Iterable[str], start: Literal["new", "all"] | int) -> None:
    """Creates or updates a durable subscription. `start` applies only when it is created."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise BadInput(f"a subscription's name has only letters, digits, - and _, unlike {name!r}")
    if existing := await bus.call_or_none(f"CONSUMER.INFO.GOALS.{_durable(name)}", _NO_CONSUMER):
        config = existing["config"]
    else:
        config = {"durable_name": _durable(name), "ack_policy": "explicit", "ack_wait": _ACK_WAIT * 10**9}
        # One message at a time keeps the log's order, even after a redelivery.
        config |= {"max_ack_pending": 1, "deliver_policy": start}
        if isinstance(start, int):
            config |= {"deliver_policy": "by_start_sequence", "opt_start_seq": start}
    config.pop("filter_subject", None)
    config["filter_subjects"] = [f"{GOAL}.*.{event}" for event in sorted(set(events))] or [f"{GOAL}.>"]
    await bus.call(f"CONSUMER.CREATE.GOALS.{_durable(name)}", {"stream_name": "GOALS", "config": config})


async def remove(bus: Bus, name: str) -> None:
    await bus.call(f"CONSUMER.DELETE.GOALS.{_durable(name)}")


async def durably(bus: Bus, name: str) -> AsyncGenerator[ReceivedEvent]:
    """Yields a subscription's events. Asking for the next event acks the previous one."""
    subscription = await bus.js.pull_subscribe_bind(_durable(name), stream="GOALS")
    try:
        while True:
            try:
                [message] = await cancellable(subscription.fetch(1, timeout=5))
            except TimeoutError, nats.errors.Error:
                if bus.nc.is_closed:
                    raise Unavailable("the connection to NATS is closed") from None
                await _require_consumer(bus, name)
                await asyncio.sleep(0.1)
                continue
            async with _acking(message):
                if fields := wire.verified_fields(message.subject, message.data):
                    yield ReceivedEvent(message.metadata.sequence.stream, fields)
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()


async def _require_consumer(bus: Bus, name: str) -> None:
    """Raises if the consumer was deleted, which to a pull request looks the same as no messages."""
    with suppress(Unavailable):
        if not await bus.call_or_none(f"CONSUMER.INFO.GOALS.{_durable(name)}", _NO_CONSUMER):
            raise Refused(f"the subscription {name} has been removed", code="not_found")


@asynccontextmanager
async def _acking(message: Msg) -> AsyncIterator[None]:
    """Sends heartbeats during the block. Acks the message if the block succeeds, and otherwise naks it."""
    handled = False
    try:
        async with renewing(message.in_progress, _ACK_WAIT / 3, ignore=(nats.errors.Error,)):
            yield
        handled = True
    finally:
        with suppress(nats.errors.Error):
            await (message.ack() if handled else message.nak(1))


def _durable(name: str) -> str:
    return f"client-{name}"
