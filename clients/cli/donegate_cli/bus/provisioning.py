"""Implements `donegate bus provision` and `wait`."""

import asyncio
from collections.abc import Awaitable, Callable

from donegate.bus import provision as provisioning
from donegate.bus.accounts import SERVICES
from donegate.bus.connection import Bus
from donegate.core import duration
from donegate.core.retry import Retry
from donegate.errors import Unavailable
from donegate.jury.panel import configured_panel
from donegate.settings import load_settings
from donegate_cli.bus.admin import admin
from donegate_cli.console import say
from donegate_cli.serving.address import running_url


def provision(wait: str) -> None:
    settings = load_settings()
    jurors, replicas = configured_panel(settings), settings.nats_replicas

    async def attempt() -> None:
        async with admin() as bus:
            await provisioning.provision(bus, jurors, lease=settings.lease, replicas=replicas)

    asyncio.run(_retry(attempt, duration.option("--wait", wait)))
    say("pass", f"The bus is provisioned. Jurors: {', '.join(jurors) or 'none'}.")


def wait_for(user: str, timeout: str) -> None:
    settings = load_settings()

    async def attempt() -> None:
        url, service = await running_url(settings, user), user if user in SERVICES else None
        async with await Bus.open(
            url, service=service, creds=settings.nats_creds, ca=settings.nats_ca
        ) as bus:
            await provisioning.require_provisioned(bus, user)

    asyncio.run(_retry(attempt, duration.option("--timeout", timeout)))
    say("pass", f"The bus is ready for the {user}.")


async def _retry(attempt: Callable[[], Awaitable[None]], timeout: float) -> None:
    retry, last_message = Retry(timeout=timeout, delay=1), ""
    while True:
        try:
            return await attempt()
        except Unavailable as error:
            if timeout and error.message != last_message:
                last_message = error.message
                say("waiting", last_message)
            if not await retry.wait():
                raise
