"""Connects as the admin user, to DONEGATE_NATS_URL or to the local bus."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from donegate.bus.connection import INSIDE_API, Bus
from donegate.errors import Refused
from donegate.settings import load_settings
from donegate_cli.session import session


@asynccontextmanager
async def admin(*services: str) -> AsyncIterator[Bus]:
    """Yields the connection. If the local bus is not running, starts it with `services` for the block."""
    settings = load_settings()
    if not settings.nats_url:
        async with session("admin", services=services) as client:
            yield client.bus
        return
    async with await Bus.open(settings.nats_url, creds=settings.nats_creds, ca=settings.nats_ca) as bus:
        if bus.api != INSIDE_API:
            raise Refused("this needs the bus's admin user in DONEGATE_NATS_URL", code="forbidden")
        yield bus
