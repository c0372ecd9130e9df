"""Runs the bus and the services in this process, each service as its own NATS user."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from donegate.bus.accounts import SERVICES
from donegate.bus.connection import Bus
from donegate.bus.provision import provision
from donegate.jury.panel import configured_panel
from donegate.settings import Settings
from donegate_local.services import connect_service
from donegate_local.supervisor import Supervisor


@dataclass(frozen=True)
class Stack:
    url: Callable[[str], str]
    server: Supervisor | None

    async def wait_for_failure(self) -> None:
        await (self.server.watch() if self.server else asyncio.Event().wait())


@asynccontextmanager
async def stack(
    settings: Settings, services: Sequence[str] = SERVICES, *, temporary: bool = False
) -> AsyncIterator[Stack]:
    """Starts the services, and the jurors that they need. The caller must hold the home's lock."""
    panel = configured_panel(settings)
    async with AsyncExitStack() as exits:
        if existing := settings.nats_url:
            running = Stack(lambda _: existing, None)
        else:
            server = await exits.enter_async_context(Supervisor(settings.home / "nats", panel))
            running = Stack(server.access.url, server)
        admin = await Bus.open(
            running.url("admin"), service="admin", creds=settings.nats_creds, ca=settings.nats_ca
        )
        async with admin:
            await provision(admin, panel, lease=settings.lease, replicas=settings.nats_replicas)
        needs_jury = "grader" in services or "rubric-gen" in services
        jurors = {f"juror-{name}": model for name, model in panel.items() if model and needs_jury}
        # The planner starts last: once it answers, all the others do.
        for name in sorted([*services, *jurors], key=lambda name: name == "planner"):
            service = await connect_service(
                name, running.url(name), settings, model=jurors.get(name, ""), temporary=temporary
            )
            await exits.enter_async_context(service)
        yield running
