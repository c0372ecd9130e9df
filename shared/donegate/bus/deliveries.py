"""Runs a consumer's handlers in a worker pool, and acks, retries or dead-letters each message."""

import asyncio
import json
import logging
from base64 import b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import nats.errors
from nats.aio.msg import Msg

from donegate import telemetry
from donegate.bus.connection import Bus
from donegate.bus.layout import DEAD, MAX_PAYLOAD
from donegate.core import clock
from donegate.core.masking.known import masking_scope
from donegate.core.masking.text import mask_text
from donegate.core.retry import backoff
from donegate.errors import DonegateError, Unavailable
from donegate.settings import Settings

log = logging.getLogger(__name__)

# Returns None to ack the message, or the seconds until it is delivered again.
Handle = Callable[[], Awaitable[float | None]]


@dataclass(frozen=True)
class Delivery:
    subject: str
    data: bytes
    headers: dict[str, str]
    sequence: int
    count: int

    @classmethod
    def of(cls, message: Msg) -> Self:
        sequence, count = message.metadata.sequence.stream, message.metadata.num_delivered
        return cls(message.subject, message.data, message.headers or {}, sequence, count)


async def dead_letter(bus: Bus, service: str, delivery: Delivery, reason: str) -> None:
    """Stores a message that could not be handled, so that it can be listed and replayed."""
    reason = mask_text(reason)
    headers = {
        "Donegate-Subject": delivery.subject,
        # A header is one line of ASCII, and a reason is any text.
        "Donegate-Reason": b64encode(reason[:1000].encode()).decode(),
        "Donegate-Time": clock.now().isoformat(),
        "Nats-Msg-Id": json.dumps([service, delivery.subject, delivery.sequence]),
    }
    await bus.store(f"{DEAD}.{service}", delivery.data[:MAX_PAYLOAD], headers)
    log.error("dead letter from %s: %s", delivery.subject, reason)


class WorkerPool:
    """Handles up to `size` messages at once, and pulls no message that it cannot start."""

    def __init__(self, bus: Bus, service: str, settings: Settings, size: int) -> None:
        self._bus = bus
        self._service = service
        self._settings = settings
        self._size = size
        self._running: dict[int, tuple[asyncio.Task[None], Msg]] = {}
        self._slot_freed = asyncio.Event()
        self._closed = False
        self.unfinished: list[Msg] = []

    async def start(self, message: Msg, handle: Handle) -> None:
        """Starts handling a message. Returns when a slot is free, so that no other is pulled before."""
        sequence = message.metadata.sequence.stream
        if self._closed:
            self.unfinished.append(message)
        # After a stall, the server redelivers messages that are still running. One ack covers both.
        elif sequence not in self._running:
            task = asyncio.create_task(self._run(message, handle))
            self._running[sequence] = task, message
            task.add_done_callback(lambda _: self._free_slot(sequence))
        while self._closed or len(self._running) >= self._size:
            self._slot_freed.clear()
            await self._slot_freed.wait()

    async def send_heartbeats(self) -> None:
        while True:
            await asyncio.sleep(self._settings.lease / 3)
            for _, message in list(self._running.values()):
                with suppress(nats.errors.Error):
                    await message.in_progress()

    async def close(self) -> None:
        """Cancels the handlers. Their messages, and any that still arrive, go to `unfinished`."""
        self._closed = True
        running = dict(self._running.values())
        self.unfinished += running.values()
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    def _free_slot(self, sequence: int) -> None:
        del self._running[sequence]
        self._slot_freed.set()

    async def _run(self, message: Msg, handle: Handle) -> None:
        delivery = Delivery.of(message)
        with masking_scope():
            try:
                delay = await self._handle_or_dead_letter(delivery, handle)
            except Unavailable as error:
                log.warning("%s will be retried: %s", delivery.subject, error)
                delay = backoff(self._settings.retry_delay, delivery.count - 1)
        # A lost ack only causes a redelivery. A nak without a delay would make a busy loop.
        with suppress(nats.errors.Error):
            await (message.ack() if delay is None else message.nak(max(delay, 0.01)))

    async def _handle_or_dead_letter(self, delivery: Delivery, handle: Handle) -> float | None:
        try:
            with telemetry.continuing(delivery.headers):
                return await handle()
        except Unavailable:
            raise
        except DonegateError as error:
            reason = error.message
        except Exception as error:
            log.exception("failed on %s", delivery.subject)
            reason = f"internal error: {type(error).__name__}"
            if delivery.count < self._settings.max_failures:
                raise Unavailable(reason) from None
        await dead_letter(self._bus, self._service, delivery, reason)
        return None
