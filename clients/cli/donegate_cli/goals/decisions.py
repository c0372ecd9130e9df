"""The commands that give an order to one goal, and mostly stay to see what comes of it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Literal

from donegate.client import Client
from donegate.errors import Refused
from donegate.goal.events import GoalProposed
from donegate.goal.state import Goal
from donegate_cli.console import say
from donegate_cli.goals import inputs, review, views
from donegate_cli.goals.driver import Choices, Driver
from donegate_cli.goals.lookup import find
from donegate_cli.goals.narrator import show
from donegate_cli.goals.prompts import can_ask
from donegate_cli.goals.status import standing
from donegate_cli.goals.stopping import holding, new_lease, run_until_signal
from donegate_cli.session import ClusterOptions, session, writing_session
from donegate_cli.targeting import require_goals_target

Order = Callable[[Client, Goal], Awaitable[None]]


@asynccontextmanager
async def _taking_charge(
    start: str, cluster: ClusterOptions, choices: Choices
) -> AsyncIterator[tuple[Client, Goal]]:
    """For every command that can lead to a write."""
    async with writing_session(cluster, lasting_for=choices.lasting_for, names_a_goal=True) as (client, _):
        goal = await find(client, start)
        await require_goals_target(client, goal)
        client.lease = None if choices.detach else new_lease()
        async with holding(client, goal.id):
            yield client, goal


def _order_and_follow(start: str, order: Order, choices: Choices, cluster: ClusterOptions) -> int:
    async def run() -> int:
        async with _taking_charge(start, cluster, choices) as (client, goal):
            await order(client, goal)
            return await Driver(client, choices).follow(goal.id, since=goal.position)

    return run_until_signal(run())


def watch(start: str, as_json: bool) -> int:
    async def run() -> int:
        async with session(role="subscriber", services=("planner",)) as client:
            goal = await find(client, start)
            since = goal.planning.approval.position - 1 if goal.planning.approval else 0
            return await Driver(client, Choices(as_json=as_json, only_watch=True)).follow(
                goal.id, since=since
            )

    return asyncio.run(run())


def approve(start: str, revision: int | None, choices: Choices, cluster: ClusterOptions) -> int:
    # Without a terminal there is nobody to ask, and the command itself is the approval.
    choices = replace(choices, yes=choices.yes or not can_ask(), revision=revision)

    async def order(client: Client, goal: Goal) -> None:
        if goal.offer and goal.offer.purpose == "chat":
            if choices.yes:
                show(views.offer(goal, goal.offer))
                review.require_allowed(goal, goal.offer, choices.allow)
                await client.confirm(goal.id, goal.offer.offer)
        elif revision is not None and (goal.proposal is None or goal.proposal.revision != revision):
            await client.approve(goal.id, revision)  # Stale, or approved already: the planner says which.
        elif not (goal.proposal or goal.status == "drafting"):
            _proposal_of(goal)

    return _order_and_follow(start, order, choices, cluster)


def edit(start: str, path: str | None, choices: Choices, cluster: ClusterOptions) -> int:
    async def order(client: Client, goal: Goal) -> None:
        proposal = _proposal_of(goal)
        criteria = inputs.rubric_in(path).criteria if path else await review.edited(goal, proposal)
        await client.edit(goal.id, proposal.revision, criteria=criteria)

    return _order_and_follow(start, order, choices, cluster)


def reject(start: str, feedback: str, choices: Choices, cluster: ClusterOptions) -> int:
    async def order(client: Client, goal: Goal) -> None:
        await client.reject(goal.id, _proposal_of(goal).revision, feedback)

    return _order_and_follow(start, order, choices, cluster)


def tell(
    start: str, text: str, given: inputs.Given, choices: Choices, cluster: ClusterOptions, *, amend: bool
) -> int:
    async def order(client: Client, goal: Goal) -> None:
        materials, _ = await inputs.read(given, None)
        if amend:
            await client.amend(goal.id, text, allow=choices.allow, **dict(materials))
            return
        await client.reply(goal.id, text, allow=choices.allow, via_git=choices.via_git, **dict(materials))
        if text and materials.empty and not (await client.setup()).models["worker"]:
            say("note", "No model is set (DONEGATE_MODEL), so your words were recorded but not acted on.")

    return _order_and_follow(start, order, choices, cluster)


def resume(start: str, choices: Choices, cluster: ClusterOptions) -> int:
    return _order_and_follow(start, lambda client, goal: client.resume(goal.id), choices, cluster)


def stop(start: str, how: Literal["pause", "clear", "dismiss"]) -> None:
    async def run() -> None:
        async with session(services=("planner",)) as client:
            goal = await find(client, start)
            await {"pause": client.pause, "clear": client.clear, "dismiss": client.dismiss}[how](goal.id)
            goal = await client.goal(goal.id)
            # Dismissing an amendment returns to the approved work, which a later stack would do unseen.
            if goal.is_busy and (await client.setup()).temporary:
                await client.pause(goal.id)
                goal = await client.goal(goal.id)
            say(*standing(goal))

    asyncio.run(run())


def undo(start: str, allow: list[str], yes: bool, cluster: ClusterOptions) -> int:
    allowed = review.allowed_for_undo(allow)

    async def run() -> int:
        async with _taking_charge(start, cluster, Choices()) as (client, goal):
            show([views.place(goal)])
            await client.undo(goal.id, override=allowed.override)
            goal = await client.wait(goal.id)
            if offer := goal.offer:
                show(views.offer(goal, offer))
                agreed = await review.agrees_to_undo(offer, allowed, yes=yes)
                await client.confirm(goal.id, offer.offer, agreed)
                if not agreed:
                    say("note", "Nothing was undone.")
                    return 1
                goal = await client.wait(goal.id)
            if goal.offers.conclusion is None:
                raise Refused(goal.block.reason if goal.block else "the undo was called off")
            say("pass" if goal.offers.conclusion.succeeded else "fail", goal.offers.conclusion.summary)
            return 0 if goal.offers.conclusion.succeeded else 1

    return run_until_signal(run())


def _proposal_of(goal: Goal) -> GoalProposed:
    if goal.proposal is None:
        raise Refused(f"goal {goal.id} is {goal.status}, and has no proposal to decide on")
    return goal.proposal
