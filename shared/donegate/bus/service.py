"""A service's presence on the bus: what it answers, what it consumes, and what it runs beside them."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

import nats.errors
from faststream import AckPolicy
from faststream.nats import JStream, NatsBroker, PullSub
from nats.aio.client import Client
from nats.aio.msg import Msg
from pydantic import BaseModel

from donegate import telemetry
from donegate.bus.connection import Bus, RequestTimeout
from donegate.bus.deliveries import Handler, WorkerPool
from donegate.bus.layout import MAX_PAYLOAD, Consumer
from donegate.bus.shutdown import graceful_shutdown
from donegate.core.concurrency import cancellable
from donegate.core.masking import mask_text, masking_scope
from donegate.errors import BadInput, DonegateError, Refused, Unavailable
from donegate.settings import Settings

log = logging.getLogger(__name__)

# Given the subject and the payload. A DonegateError becomes a refusal.
Answerer = Callable[[str, bytes], Awaitable[BaseModel | Mapping[str, Any]]]

_REQUESTS_AT_ONCE = 512
_LAG_EVERY = 15


class _Broker(NatsBroker):
    """FastStream on our connection, so that credentials, TLS and reconnects are set up in one place."""

    def __init__(self, bus: Bus) -> None:
        super().__init__(
            logger=None,
            graceful_timeout=None,
            js_options={"prefix": bus.api},
            serializer=None,
            apply_types=False,
        )
        self._bus = bus

    async def _connect(self) -> Client:
        self.config.connect(self._bus.nc)
        return self._bus.nc


async def _undecoded(message: Any) -> Any:
    return message.raw_message


class Service:
    """Register with `answer`, `listen`, `consume` and `background`, then run it with `async with`."""

    def __init__(self, name: str, bus: Bus, settings: Settings) -> None:
        self.name = name
        self.bus = bus
        self.settings = settings
        # For what must be closed once the handlers have stopped.
        self.resources = AsyncExitStack()
        self._broker = _Broker(bus)
        self._inbox = f"{bus.nc.new_inbox()}."
        self._consumers: dict[Consumer, WorkerPool] = {}
        self._jobs: list[Callable[[], Coroutine[Any, Any, None]]] = []
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    async def connect(cls, name: str, url: str, settings: Settings) -> Self:
        inside = None if name.startswith("juror-") else name
        bus = await Bus.open(url, service=inside, creds=settings.nats_creds, ca=settings.nats_ca)
        return cls(name, bus, settings)

    def answer(self, subject: str, answerer: Answerer) -> None:
        """Requests are shared between replicas, and a slow one holds up no other."""
        room = asyncio.Semaphore(_REQUESTS_AT_ONCE)

        @self._broker.subscriber(subject, queue=self.name, no_reply=True, decoder=_undecoded)
        async def on_request(message: Msg) -> None:
            await room.acquire()
            self._spawn(self._reply(message, answerer)).add_done_callback(lambda _: room.release())

    def listen(self, subject: str, listener: Callable[[str, bytes], None]) -> None:
        """Every replica hears each message, but none that came while it was away."""

        @self._broker.subscriber(subject, no_reply=True, decoder=_undecoded)
        async def on_message(message: Msg) -> None:
            listener(message.subject, message.data)

    def consume(self, consumer: Consumer, handler: Handler, *, slots: int | None = None) -> None:
        settings = self.settings
        pool = self._consumers[consumer] = WorkerPool(
            self.bus,
            self.name,
            handler,
            size=slots or settings.slots,
            retry_delay=settings.retry_delay,
            max_failures=settings.max_failures,
        )
        self.background(lambda: pool.keep_alive(settings.lease / 3))
        if telemetry.is_on():
            self.background(lambda: self._measure_lag(consumer))

        @self._broker.subscriber(
            consumer.subjects[0],
            stream=JStream(consumer.stream, declare=False),
            durable=consumer.name,
            pull_sub=PullSub(batch_size=1, timeout=5),
            inbox_prefix=self._inbox.encode(),
            ack_policy=AckPolicy.MANUAL,
            no_reply=True,
            decoder=_undecoded,
        )
        async def on_delivery(message: Msg) -> None:
            await pool.take(message)

    def background(self, job: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Runs from start to stop. If it fails, it starts again."""
        self._jobs.append(job)

    async def check_health(self) -> None:
        """A deleted consumer leaves the connection looking well, so ask for each one."""
        await self.bus.check_health()
        for consumer in self._consumers:
            try:
                await self.bus.call(f"CONSUMER.INFO.{consumer.stream}.{consumer.name}")
            except Unavailable as error:
                raise Unavailable(
                    f"the consumer {consumer.name} is not there ({error}); run `donegate bus provision`"
                ) from None

    async def __aenter__(self) -> Self:
        try:
            await self.check_health()
            await self._broker.start()
            await cancellable(self.bus.nc.flush())
        except BaseException as error:
            await self.__aexit__()
            if isinstance(error, nats.errors.Error):
                raise Unavailable(f"the bus went away while the {self.name} was starting: {error}") from None
            raise
        for job in self._jobs:
            self._spawn(self._keep_running(job))
        return self

    async def __aexit__(self, *_: object) -> None:
        async with graceful_shutdown(self.bus.nc, self._inbox, self._consumers.values()):
            for subscriber in self._broker.subscribers:
                with suppress(nats.errors.Error):
                    await subscriber.stop()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.resources.aclose()
        await self.bus.close()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _measure_lag(self, consumer: Consumer) -> None:
        while True:
            info = await self.bus.call(f"CONSUMER.INFO.{consumer.stream}.{consumer.name}")
            telemetry.measure("lag", info["num_pending"], {"consumer": consumer.name})
            await asyncio.sleep(_LAG_EVERY)

    async def _keep_running(self, job: Callable[[], Coroutine[Any, Any, None]]) -> None:
        while True:
            try:
                return await job()
            except DonegateError as error:
                log.warning("%s: %s", self.name, error)
            except Exception:
                log.exception("%s: a background job failed", self.name)
            await asyncio.sleep(max(self.settings.retry_delay, 1) * 5)

    async def _reply(self, request: Msg, answerer: Answerer) -> None:
        with masking_scope():
            try:
                with telemetry.continuing(request.headers):
                    data = await _answered(request, answerer)
            except DonegateError as error:
                data = _refusal(error)
            except Exception as error:
                log.exception("failed on %s", request.subject)
                data = _refusal(
                    Unavailable(f"{self.name} failed with {type(error).__name__}", code="internal")
                )
        if request.reply:
            with suppress(nats.errors.Error):
                await self.bus.nc.publish(request.reply, data)


async def _answered(request: Msg, answerer: Answerer) -> bytes:
    if len(request.data) > MAX_PAYLOAD:
        raise BadInput(f"the message has {len(request.data):,} bytes; the limit is {MAX_PAYLOAD:,}")
    answer = await answerer(request.subject, request.data)
    data = (
        answer.model_dump_json() if isinstance(answer, BaseModel) else json.dumps(answer, ensure_ascii=False)
    ).encode()
    if len(data) > MAX_PAYLOAD:
        raise Refused("the answer is too large for a message: ask for a smaller page", code="too_large")
    return data


def _refusal(error: DonegateError) -> bytes:
    # The service's own request went unanswered, so the command may have been stored: it is to be sent again.
    code = Unavailable.code if isinstance(error, RequestTimeout) else error.code
    return json.dumps({"error": {"code": code, "message": mask_text(error.message)[:20_000]}}).encode()
