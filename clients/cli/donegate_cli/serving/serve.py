"""`donegate serve`: one service, for containers and scaling."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module

from donegate.bus.accounts import FRONT_ENDS
from donegate.client import Client
from donegate.settings import Settings, load_settings
from donegate_cli.console import say
from donegate_cli.serving.address import running_url
from donegate_cli.serving.health import Check, health_endpoint
from donegate_cli.serving.lifetime import serve_until_stopped
from donegate_local.services import connect_service


def run(service: str, juror: str | None, model: str | None, context: str | None) -> None:
    settings = load_settings(context=context, model=None if juror else model)
    name = f"juror-{juror}" if juror else service
    server = _serve(name, settings, model or settings.jurors.get(juror or "", ""))
    serve_until_stopped(server, f"donegate-{name}", settings.log_level or "INFO")


async def _serve(name: str, settings: Settings, model: str) -> None:
    url = await running_url(settings, name)
    async with AsyncExitStack() as exits:
        if name in FRONT_ENDS:
            check = await exits.enter_async_context(_front_end(name, url, settings))
        else:
            service = await connect_service(name, url, settings, model=model)
            check = (await exits.enter_async_context(service)).check_health
        if settings.health_port:
            await exits.enter_async_context(health_endpoint(settings.health_port, check))
        say("pass", f"The {name} service is ready.")
        await asyncio.Event().wait()


@asynccontextmanager
async def _front_end(name: str, url: str, settings: Settings) -> AsyncIterator[Check]:
    serving = import_module(f"donegate_{name}.server").serving
    client = await Client.connect(url, creds=settings.nats_creds, ca=settings.nats_ca)
    async with client, serving(client, settings) as where:
        say("step", where)
        yield client.bus.check_health
