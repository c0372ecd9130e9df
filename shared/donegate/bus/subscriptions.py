"""How outside programs hear of events: live, or durably."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

import nats.errors
from nats.aio.msg import Msg

from donegate.bus import wire
from donegate.bus.connection import Bus, JetStreamError
from donegate.bus.layout import GOAL
from donegate.core.concurrency import cancellable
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
    """A reader that is slow or disconnected misses some, so it must mind the events' positions."""
    heard: asyncio.Queue[ReceivedEvent] = asyncio.Queue(_BACKLOG)

    async def on_message(message: Msg) -> None:
        if fields := wire.genuine(message.subject, message.data):
            with suppress(asyncio.QueueFull):
                heard.put_nowait(ReceivedEvent(int((message.headers or {})["Nats-Sequence"]), fields))

    subscription = await bus.nc.subscribe(f"{GOAL}.{goal_id}.*", cb=on_message)
    try:
        yield heard
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()


async def receive(live: asyncio.Queue[ReceivedEvent], timeout: float) -> ReceivedEvent | None:
    """Returns the next live event, or None after the timeout."""
    with suppress(TimeoutError):
        return await asyncio.wait_for(live.get(), timeout)
    return None


async def declare(bus: Bus, name: str, events: Iterable[str], start: Literal["new", "all"] | int) -> None:
    """`start` counts only the first time. After that, the subscription goes on from where it was."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise BadInput(f"a subscription's name has only letters, digits, - and _, unlike {name!r}")
    try:
        config = (await bus.call(f"CONSUMER.INFO.GOALS.{_durable(name)}"))["config"]
    except JetStreamError as error:
        if error.number != _NO_CONSUMER:
            raise
        config = {"durable_name": _durable(name), "ack_policy": "explicit", "ack_wait": _ACK_WAIT * 10**9}
        # One at a time keeps the log's order, also when one is delivered again.
        config |= {"max_ack_pending": 1, "deliver_policy": start}
        if isinstance(start, int):
            config |= {"deliver_policy": "by_start_sequence", "opt_start_seq": start}
    config.pop("filter_subject", None)
    config["filter_subjects"] = [f"{GOAL}.*.{event}" for event in sorted(set(events))] or [f"{GOAL}.>"]
    await bus.call(f"CONSUMER.CREATE.GOALS.{_durable(name)}", {"stream_name": "GOALS", "config": config})


async def remove(bus: Bus, name: str) -> None:
    await bus.call(f"CONSUMER.DELETE.GOALS.{_durable(name)}")


async def durably(bus: Bus, name: str) -> AsyncGenerator[ReceivedEvent]:
    """Asking for the next event acknowledges the one before. One left unacknowledged comes again."""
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
            async with _in_flight(message):
                if fields := wire.genuine(message.subject, message.data):
                    yield ReceivedEvent(message.metadata.sequence.stream, fields)
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()


async def _require_consumer(bus: Bus, name: str) -> None:
    """To a puller, a deleted consumer looks like a quiet one."""
    with suppress(Unavailable):
        try:
            await bus.call(f"CONSUMER.INFO.GOALS.{_durable(name)}")
        except JetStreamError as error:
            if error.number == _NO_CONSUMER:
                raise Refused(f"the subscription {name} has been removed", code="not_found") from None


@asynccontextmanager
async def _in_flight(message: Msg) -> AsyncIterator[None]:
    async def keep() -> None:
        while True:
            await asyncio.sleep(_ACK_WAIT / 3)
            with suppress(nats.errors.Error):
                await message.in_progress()

    keeper = asyncio.create_task(keep())
    handled = False
    try:
        yield
        handled = True
    finally:
        keeper.cancel()
        with suppress(nats.errors.Error):
            await (message.ack() if handled else message.nak(1))


def _durable(name: str) -> str:
    return f"client-{name}"
