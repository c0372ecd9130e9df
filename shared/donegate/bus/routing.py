"""Builds FastStream routers for typed handlers.

A handler's body parameter is a pydantic model, a `Delivery` or `bytes`. It may also take a `Subject`.
"""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

from faststream import BaseMiddleware, Context, ContextRepo, StreamMessage
from faststream.nats import NatsBroker, NatsRoute, NatsRouter
from nats.aio.client import Client
from nats.aio.msg import Msg
from pydantic import BaseModel

from donegate.bus.connection import Bus
from donegate.bus.deliveries import Delivery
from donegate.core.payloads import parse

Subject = Annotated[str, Context("message.raw_message.subject")]
# Takes a message and the call of its handler. It returns when there is room for the next message.
Starter = Callable[[Msg, Callable[[], Awaitable[Any]]], Awaitable[None]]


class Broker(NatsBroker):
    """FastStream on our own connection. One that it opened would lack the guards of `NatsClient`."""

    def __init__(self, bus: Bus) -> None:
        super().__init__(logger=None, graceful_timeout=None, js_options={"prefix": bus.api}, serializer=None)
        self._bus = bus

    async def connect(self) -> Client:
        self.config.connect(self._bus.nc)
        self._setup_logger()
        return self._bus.nc


class PoolMiddleware(BaseMiddleware):
    """Runs the handler in a task of a pool, which also acks or replies, and handles errors."""

    def __init__(self, start: Starter, message: Msg, /, *, context: ContextRepo) -> None:
        super().__init__(message, context=context)
        self._start = start

    async def consume_scope(self, call_next: Callable[..., Awaitable[Any]], msg: StreamMessage[Msg]) -> None:
        await self._start(msg.raw_message, partial(call_next, msg))


def router(
    subject: str, handler: Callable[..., Awaitable[Any]], start: Starter | None = None, **options: Any
) -> NatsRouter:
    """Routes a subject to a handler. `options` are those of a FastStream subscriber."""
    types = [parameter.annotation for parameter in inspect.signature(handler).parameters.values()]
    model = next((one for one in types if isinstance(one, type) and issubclass(one, BaseModel)), None)

    # FastStream's own decoding trusts the sender's content type, and its errors quote the payload.
    async def decode(message: StreamMessage[Msg]) -> Any:
        if Delivery in types:
            return Delivery.of(message.raw_message)
        if types == [str, bytes]:
            return message.raw_message.subject, message.body
        return parse(model, message.body or b"{}") if model else message.body

    route = NatsRoute(handler, subject, decoder=decode, no_reply=True, **options)
    return NatsRouter(handlers=[route], middlewares=[partial(PoolMiddleware, start)] if start else [])
