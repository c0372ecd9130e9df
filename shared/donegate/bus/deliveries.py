"""The one consumer pattern: what a handler's answer, or its failure, does to a message."""

import asyncio
import json
import logging
from base64 import b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import nats.errors
from nats.aio.msg import Msg

from donegate import telemetry
from donegate.bus.connection import Bus
from donegate.bus.layout import DEAD, MAX_PAYLOAD
from donegate.core.masking import mask_text, masking_scope
from donegate.errors import DonegateError, Unavailable

log = logging.getLogger(__name__)

_LONGEST_BACKOFF = 60


@dataclass(frozen=True)
class Delivery:
    subject: str
    data: bytes
    headers: dict[str, str]
    sequence: int
    count: int


# Returns None when the message is dealt with, or the seconds after which to have it again.
Handler = Callable[[Delivery], Awaitable[float | None]]


def backoff(first: float, failures: int) -> float:
    return float(min(first * 2 ** min(failures, 16), _LONGEST_BACKOFF))


async def dead_letter(bus: Bus, service: str, delivery: Delivery, reason: str) -> None:
    """Keep a message that could not be dealt with, so that it can be listed and replayed."""
    reason = mask_text(reason)
    headers = {
        "Donegate-Subject": delivery.subject,
        # A header is one line of ASCII, and a reason is any text.
        "Donegate-Reason": b64encode(reason[:1000].encode()).decode(),
        "Donegate-Time": datetime.now(UTC).isoformat(),
        "Nats-Msg-Id": json.dumps([service, delivery.subject, delivery.sequence]),
    }
    await bus.store(f"{DEAD}.{service}", delivery.data[:MAX_PAYLOAD], headers)
    log.error("dead letter from %s: %s", delivery.subject, reason)


class WorkerPool:
    """Handles up to `size` messages at once, and takes no message that it cannot start."""

    def __init__(
        self, bus: Bus, service: str, handler: Handler, *, size: int, retry_delay: float, max_failures: int
    ) -> None:
        self._bus = bus
        self._service = service
        self._handler = handler
        self._size = size
        self._retry_delay = retry_delay
        self._max_failures = max_failures
        self._held: dict[int, tuple[asyncio.Task[None], Msg]] = {}
        self._freed = asyncio.Event()
        self._closed = False
        self.unfinished: list[Msg] = []

    async def take(self, message: Msg) -> None:
        """Returns once there is room for another. FastStream's own concurrency prefetches while busy."""
        sequence = message.metadata.sequence.stream
        if self._closed:
            self.unfinished.append(message)
        # After a stall, the server sends again what is still in hand. One answer does for both.
        elif sequence not in self._held:
            task = asyncio.create_task(self._handle(message))
            self._held[sequence] = task, message
            task.add_done_callback(lambda _: self._free(sequence))
        while self._closed or len(self._held) >= self._size:
            self._freed.clear()
            await self._freed.wait()

    async def keep_alive(self, interval: float) -> None:
        while True:
            await asyncio.sleep(interval)
            for _, message in list(self._held.values()):
                with suppress(nats.errors.Error):
                    await message.in_progress()

    async def close(self) -> None:
        """Stops the handlers. Their messages, and any that still come, are left in `unfinished`."""
        self._closed = True
        held = dict(self._held.values())
        self.unfinished += held.values()
        for task in held:
            task.cancel()
        await asyncio.gather(*held, return_exceptions=True)

    def _free(self, sequence: int) -> None:
        del self._held[sequence]
        self._freed.set()

    async def _handle(self, message: Msg) -> None:
        metadata = message.metadata
        delivery = Delivery(
            message.subject,
            message.data,
            message.headers or {},
            metadata.sequence.stream,
            metadata.num_delivered,
        )
        with masking_scope():
            try:
                delay = await self._attempt(delivery)
            except Unavailable as error:
                log.warning("%s will be tried again: %s", delivery.subject, error)
                delay = backoff(self._retry_delay, delivery.count - 1)
        # A lost acknowledgement only means another delivery. A nak always has a delay, or it would spin.
        with suppress(nats.errors.Error):
            await (message.ack() if delay is None else message.nak(max(delay, 0.01)))

    async def _attempt(self, delivery: Delivery) -> float | None:
        try:
            with telemetry.continuing(delivery.headers):
                return await self._handler(delivery)
        except Unavailable:
            raise
        except DonegateError as error:
            reason = error.message
        except Exception as error:
            log.exception("failed on %s", delivery.subject)
            reason = f"internal error: {type(error).__name__}"
            if delivery.count < self._max_failures:
                raise Unavailable(reason) from None
        await dead_letter(self._bus, self._service, delivery, reason)
        return None
