"""A client for one command: on the running stack, or on one started for as long as the command runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field

from donegate import telemetry
from donegate.bus.accounts import SERVICES
from donegate.bus.connection import INSIDE_API, NoResponders
from donegate.client import Client
from donegate.core.objects import Target
from donegate.errors import BadInput, Refused
from donegate.settings import Settings, load_settings
from donegate.telemetry import logs
from donegate_cli.serving.address import local_url
from donegate_local import home

_GIVE_WAY_SECONDS = 0.5


@dataclass(frozen=True)
class ClusterOptions:
    context: str | None = None
    sandbox: bool = False


@asynccontextmanager
async def session(role: str = "approver", *, services: tuple[str, ...]) -> AsyncIterator[Client]:
    """For a command that writes to no cluster. `services` are those to start if none run."""
    async with AsyncExitStack() as exits:
        client, _ = await _connect(_TemporaryStack(load_settings(), services), role, exits)
        yield client


@asynccontextmanager
async def writing_session(
    cluster: ClusterOptions, *, lasting_for: str | None = None, names_a_goal: bool = False
) -> AsyncIterator[tuple[Client, Target | None]]:
    """On a stack that has the caller's cluster and user. The target is None where it is the stack's own.

    `lasting_for` names an option that needs the stack to outlive the command.
    """
    from donegate_cli import targeting

    settings = load_settings(context=cluster.context)
    if cluster.sandbox:
        settings = targeting.on_sandbox(settings)
    own = _TemporaryStack(settings, SERVICES, sandbox=cluster.sandbox, lasting_for=lasting_for)
    async with AsyncExitStack() as exits:
        client, running = await _connect(own, "approver", exits)
        if running and cluster.sandbox and not (running.sandbox or settings.nats_url):
            raise BadInput(
                "the running stack does not work on the sandbox. "
                "Stop it, or set DONEGATE_HOME to run a second stack."
            )
        # To name one of the sandbox's goals is to ask for the sandbox. It refuses all other goals.
        implies_sandbox = running and running.sandbox and names_a_goal and not settings.context
        target = None
        if running and not implies_sandbox:
            target = await targeting.agree_with_stack(client, settings, running)
        own.has_goal = True
        yield client, target


@dataclass
class _TemporaryStack:
    """The stack that this command runs if no other does."""

    settings: Settings
    services: tuple[str, ...]
    sandbox: bool = False
    lasting_for: str | None = None
    has_goal: bool = field(default=False, init=False)

    @property
    def notice(self) -> home.StackInfo:
        return home.StackInfo(temporary=True, sandbox=self.sandbox)

    def require_enough(self) -> None:
        if self.lasting_for:
            raise BadInput(
                f"{self.lasting_for} needs a stack that keeps running: start one with `donegate up`"
            )

    async def start(self, exits: AsyncExitStack) -> None:
        from donegate_local.stack import stack

        # Services' warnings are in the goal's log too, which is what the command shows.
        logs.configure(self.settings.log_level or "ERROR", as_json=False)
        exits.enter_context(telemetry.start("donegate"))
        if self.sandbox:
            from donegate_cli.serving.sandbox import start_sandbox

            await start_sandbox(self.settings, exits)
        await exits.enter_async_context(stack(self.settings, self.services, temporary=True))

    async def take_over(self) -> None:
        """The command that started the stack may end first. The port stays, so our client just reconnects."""
        with suppress(Refused):
            async with home.held(self.settings.home) as announce:
                if self.has_goal:
                    await self._serve(announce)
            # A command with a goal under way goes first, since it needs a stack with its own context.
            await asyncio.sleep(_GIVE_WAY_SECONDS)
            async with home.held(self.settings.home) as announce:
                await self._serve(announce)

    async def _serve(self, announce: home.Announce) -> None:
        async with AsyncExitStack() as exits:
            await self.start(exits)
            announce(self.notice)
            await asyncio.Event().wait()


async def _connect(
    own: _TemporaryStack, role: str, exits: AsyncExitStack
) -> tuple[Client, home.StackInfo | None]:
    """Also says what stack was running, if we did not start our own."""
    if own.settings.nats_url:
        return await _connect_to_url(own.settings.nats_url, own, exits)
    running = None
    found = await exits.enter_async_context(home.held_or_notice(own.settings.home))
    if isinstance(found, home.StackInfo):
        running = found
        if running.temporary:
            own.require_enough()
            exits.push_async_callback(_cancel, asyncio.create_task(own.take_over()))
    else:
        own.require_enough()
        await own.start(exits)
        found(own.notice)
    client = await Client.connect(local_url(own.settings, role))
    return await exits.enter_async_context(client), running


async def _connect_to_url(
    url: str, own: _TemporaryStack, exits: AsyncExitStack
) -> tuple[Client, home.StackInfo | None]:
    client = await Client.connect(url, creds=own.settings.nats_creds, ca=own.settings.nats_ca)
    await exits.enter_async_context(client)
    if client.bus.api != INSIDE_API:
        return client, home.StackInfo(temporary=False)
    try:
        temporary = (await client.setup()).temporary
    except NoResponders:
        own.require_enough()
        await own.start(exits)
        return client, None
    if temporary:
        own.require_enough()
    return client, home.StackInfo(temporary=temporary)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
