"""Builds FastStream routers for typed handlers.

Each parameter of a handler is the payload as a pydantic model or `bytes`, a `Delivery`, or the `Subject`.
"""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from faststream import BaseMiddleware, ContextRepo, StreamMessage
from faststream.nats import NatsBroker, NatsRoute, NatsRouter
from nats.aio.client import Client
from nats.aio.msg import Msg
from pydantic import BaseModel

from donegate.bus.connection import Bus
from donegate.bus.deliveries import Delivery
from donegate.core.payloads import parse

# FastStream's `Context` could inject it, but uses a thread, which doubles the cost of a request.
Subject = str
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

    # FastStream's own decoding trusts the sender's content type, and its errors quote the payload.
    async def decode(message: StreamMessage[Msg]) -> Any:
        arguments = [_argument(wanted, message.raw_message) for wanted in types]
        return arguments[0] if len(arguments) == 1 else arguments

    route = NatsRoute(handler, subject, decoder=decode, no_reply=True, **options)
    return NatsRouter(handlers=[route], middlewares=[partial(PoolMiddleware, start)] if start else [])


def _argument(wanted: type, message: Msg) -> object:
    if wanted is Subject:
        return message.subject
    if wanted is Delivery:
        return Delivery.of(message)
    if issubclass(wanted, BaseModel):
        return parse(wanted, message.data or b"{}")
    return message.data
