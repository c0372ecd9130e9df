"""Checks that a running stack, and a goal, have the cluster and the user of the caller's kube context."""

import asyncio
import os
import time

from donegate.bus.connection import RequestTimeout
from donegate.client import Client
from donegate.cluster.api import connect
from donegate.cluster.identity import target_of
from donegate.cluster.kubeconfig import NoContext
from donegate.core.objects import IN_CLUSTER, Target
from donegate.errors import BadInput, Unavailable
from donegate.goal.queries import Setup
from donegate.goal.state import Goal
from donegate.settings import Settings
from donegate_cli.console import say
from donegate_local import home

# How long to wait for another command to end, if its stack works on another target.
_WAIT_SECONDS = 10


def on_sandbox(settings: Settings) -> Settings:
    from donegate_local.sandbox import Sandbox

    box = Sandbox(home.sandbox_folder(settings.home), runs_containers=False)
    accounts = {"kubeconfig": str(box.kubeconfig), "grader_kubeconfig": str(box.grader_kubeconfig)}
    return settings.model_copy(update=accounts | {"context": None})


async def require_same_target(client: Client, settings: Settings, running: home.StackInfo) -> Target | None:
    """Returns the caller's target if the stack has the same one, or None without a kube context."""
    mine = await _callers_target(client, settings, running)
    if mine is None:
        return None
    if running.temporary and not settings.nats_url:
        setup = await _wait_for_stack(client, mine)
    else:
        setup = await client.setup()
    theirs = setup.target
    if theirs is None:
        raise BadInput(
            f"your kube context is {mine}, but the running stack has no cluster: {setup.cluster_error}"
        )
    if settings.nats_url and theirs.cluster.name == IN_CLUSTER:
        # An installation in the cluster writes as its own ServiceAccount, and the proposal names that.
        mine = mine.model_copy(update={"user": None})
    if not mine.same_as(theirs):
        second = "unset DONEGATE_NATS_URL" if settings.nats_url else "set DONEGATE_HOME to run a second stack"
        raise BadInput(
            f"your kube context is {mine}, but the running stack works on {theirs}.\n"
            f"To use that stack, {_how_to_select(theirs)}. To use your context, {second}."
        )
    return mine


async def require_goals_target(client: Client, goal: Goal) -> None:
    """Fails early, with advice, if the goal has another target. The planner and worker check it too."""
    wanted, actual = goal.opened.target, (await client.setup()).target
    if actual and not actual.same_as(wanted):
        raise BadInput(
            f"goal {goal.id} belongs to {wanted}, but this command would work on {actual}.\n"
            f"Stop `donegate up` if it is running, and {_how_to_select(wanted)}."
        )


async def _callers_target(client: Client, settings: Settings, running: home.StackInfo) -> Target | None:
    try:
        api = await connect(settings.kubeconfig, settings.context)
    except NoContext as error:
        names_a_file = settings.kubeconfig or os.environ.get("KUBECONFIG")
        names_the_stack = settings.nats_url or not (running.temporary or names_a_file)
        if names_the_stack and not (settings.context or settings.kubeconfig):
            return None
        if running.sandbox:
            raise BadInput(f"{error.message}\nFor the sandbox, pass --sandbox.") from None
        raise
    async with api:
        try:
            return await target_of(api)
        except Unavailable as error:
            theirs = None if running.temporary else (await client.setup()).target
            if theirs is None or theirs.cluster.server == api.context.server:
                raise
            raise BadInput(
                f"{error.message}\nYour kube context is {api.context.name}, but the running stack works on "
                f"{theirs}. To use that stack, {_how_to_select(theirs)}."
            ) from None


async def _wait_for_stack(client: Client, mine: Target) -> Setup:
    """Waits for another command's stack to end, so that ours can replace it."""
    started, told = time.monotonic(), False
    while True:
        timed_out = time.monotonic() - started > _WAIT_SECONDS
        try:
            setup = await client.setup()
        except RequestTimeout:
            if timed_out and not told:
                raise
        else:
            agrees = setup.target is not None and setup.target.same_as(mine)
            # A command such as `list` runs no worker, so its stack has no user.
            if not setup.temporary or (agrees and setup.user) or (timed_out and not agrees):
                return setup
            if not told:
                say("waiting", "Waiting for another donegate command to end")
                told = True
        await asyncio.sleep(0.2)


def _how_to_select(target: Target) -> str:
    if target.cluster.name == home.SANDBOX_CONTEXT:
        return "pass --sandbox"
    if target.cluster.name == IN_CLUSTER:
        return "pass a --context for its cluster, or set KUBECONFIG=/dev/null"
    return f"pass --context {target.cluster.name}"
