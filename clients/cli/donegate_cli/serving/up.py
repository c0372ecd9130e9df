"""`donegate up`: everything in one process."""

from contextlib import AsyncExitStack

import typer

from donegate.client import Client
from donegate.goal.queries import Setup
from donegate.settings import Settings
from donegate_cli.console import say
from donegate_cli.serving.lifetime import serve_until_stopped
from donegate_cli.session import cluster_settings, start_sandbox
from donegate_local import home
from donegate_local.stack import stack
from donegate_web.server import serving


def run(ctx: typer.Context) -> None:
    settings = cluster_settings(ctx)
    serve_until_stopped(_up(settings, ctx.params["sandbox"]), "donegate", settings.log_level or "WARNING")


async def _up(settings: Settings, sandbox: bool) -> None:
    async with AsyncExitStack() as exits:
        announce = await exits.enter_async_context(home.lock(settings.home))
        if sandbox:
            await start_sandbox(settings, exits)
        running = await exits.enter_async_context(stack(settings))
        client = await Client.connect(running.url("web"), creds=settings.nats_creds, ca=settings.nats_ca)
        _print_setup(await (await exits.enter_async_context(client)).setup())
        say("step", await exits.enter_async_context(serving(client, settings)))
        announce(home.StackInfo(temporary=False, sandbox=sandbox))
        example = "donegate run --sandbox -f FILE" if sandbox else "donegate run -f FILE"
        say("pass", f"Ready. Try `{example}` in another terminal; Ctrl-C stops everything.")
        await running.wait_for_failure()


def _print_setup(setup: Setup) -> None:
    if setup.target:
        say("step", f"Cluster {setup.target}")
    else:
        say("unknown", f"No cluster: {setup.cluster_error}\n`donegate up --sandbox` starts a private one.")
    model = setup.models["worker"] or setup.models["planner"]
    say(
        "step",
        f"Model {model}" if model else "No model: manifests and charts work; tasks need DONEGATE_MODEL",
    )
    if setup.jurors:
        say("step", f"Jurors {', '.join(setup.jurors)}")
