"""Reads the stored events of all goals, through the JetStream API that every client may use."""

import uuid
from collections.abc import AsyncGenerator
from contextlib import suppress

from donegate.bus import wire
from donegate.bus.connection import Bus
from donegate.bus.layout import GOAL
from donegate.bus.subscriptions import ReceivedEvent
from donegate.core.concurrency import cancellable
from donegate.errors import Unavailable

_BATCH = 50


async def last_sequence(bus: Bus) -> int:
    return int((await bus.call("STREAM.INFO.GOALS"))["state"]["last_seq"])


async def replay(bus: Bus, after: int, *types: str) -> AsyncGenerator[ReceivedEvent]:
    """Yields the events that are stored now after a sequence, in order."""
    name = f"web-{uuid.uuid4().hex}"
    config = {
        "name": name,
        "deliver_policy": "by_start_sequence",
        "opt_start_seq": after + 1,
        "filter_subjects": [f"{GOAL}.*.{kind}" for kind in types or ["*"]],
        "ack_policy": "none",
        "mem_storage": True,
        # The server removes the consumer, even if this process is killed.
        "inactive_threshold": 30 * 10**9,
    }
    consumer = await bus.call(f"CONSUMER.CREATE.GOALS.{name}", {"stream_name": "GOALS", "config": config})
    remaining, delivered = consumer["num_pending"], 0
    subscription = await bus.js.pull_subscribe_bind(name, stream="GOALS")
    try:
        while remaining > 0:
            for message in await cancellable(subscription.fetch(min(remaining, _BATCH), timeout=5)):
                delivered += 1
                if message.metadata.sequence.consumer != delivered:
                    raise Unavailable("the bus dropped part of a replay")
                remaining = min(remaining - 1, message.metadata.num_pending)
                if fields := wire.verified_fields(message.subject, message.data):
                    yield ReceivedEvent(message.metadata.sequence.stream, fields)
    except TimeoutError:
        raise Unavailable("the bus did not finish a replay") from None
    finally:
        with suppress(Exception):
            await subscription.unsubscribe()
