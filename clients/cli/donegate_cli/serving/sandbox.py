"""Starts the sandbox for `--sandbox`, and prints how to use it."""

from contextlib import AsyncExitStack

from donegate.settings import Settings
from donegate_cli.console import say
from donegate_local import home
from donegate_local.sandbox import sandbox


async def start_sandbox(settings: Settings, exits: AsyncExitStack) -> None:
    say("step", "Starting a sandbox cluster")
    box = await exits.enter_async_context(sandbox(home.sandbox_folder(settings.home)))
    if not box.runs_containers:
        say(
            "note",
            "Its control plane is real, but containers do not run: a stand-in node reports pods as running.",
        )
    say("note", f"For kubectl: export KUBECONFIG={box.kubeconfig}")
