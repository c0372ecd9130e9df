"""Implements the commands that act on an existing goal. Most then follow its progress."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Literal

from donegate.client import Client
from donegate.errors import Refused
from donegate.goal.events import GoalProposed
from donegate.goal.state import Goal
from donegate_cli.console import err, say
from donegate_cli.goals import formatting, inputs, review
from donegate_cli.goals.follower import GoalFollower, RunOptions
from donegate_cli.goals.lookup import find
from donegate_cli.goals.narrator import show
from donegate_cli.goals.prompts import can_ask
from donegate_cli.goals.status import final_message
from donegate_cli.goals.stopping import holding_lease, new_lease, run_until_signal
from donegate_cli.session import ClusterOptions, session, writing_session
from donegate_cli.targeting import require_goals_target

SendCommand = Callable[[Client, Goal], Awaitable[None]]


@asynccontextmanager
async def _leased_session(
    prefix: str, cluster: ClusterOptions, options: RunOptions
) -> AsyncIterator[tuple[Client, Goal]]:
    """Connects, checks the cluster and user, and holds the goal's lease. Use it before any write."""
    async with writing_session(cluster, lasting_for=options.lasting_for, names_a_goal=True) as (client, _):
        goal = await find(client, prefix)
        await require_goals_target(client, goal)
        client.lease = None if options.detach else new_lease()
        async with holding_lease(client, goal.id):
            yield client, goal


def _send_and_follow(prefix: str, send: SendCommand, options: RunOptions, cluster: ClusterOptions) -> int:
    async def run() -> int:
        async with _leased_session(prefix, cluster, options) as (client, goal):
            await send(client, goal)
            return await GoalFollower(client, options).follow(goal.id, since=goal.position)

    return run_until_signal(run())


def watch(prefix: str, as_json: bool) -> int:
    async def run() -> int:
        async with session(role="subscriber", services=("planner",)) as client:
            goal = await find(client, prefix)
            since = goal.planning.approval.position - 1 if goal.planning.approval else 0
            return await GoalFollower(client, RunOptions(as_json=as_json, watch_only=True)).follow(
                goal.id, since=since
            )

    return asyncio.run(run())


def approve(prefix: str, revision: int | None, options: RunOptions, cluster: ClusterOptions) -> int:
    # Without a terminal there is nobody to ask, and the command itself is the approval.
    options = replace(options, yes=options.yes or not can_ask(), revision=revision)

    async def send(client: Client, goal: Goal) -> None:
        if goal.offer and goal.offer.purpose == "chat":
            if options.yes:
                show(formatting.offer(goal, goal.offer))
                review.require_allowed(goal, goal.offer, options.allow)
                await client.confirm(goal.id, goal.offer.offer)
        elif revision is not None and (goal.proposal is None or goal.proposal.revision != revision):
            await client.approve(goal.id, revision)  # Stale, or approved already: the planner says which.
        elif not (goal.proposal or goal.status == "drafting"):
            _require_proposal(goal)

    return _send_and_follow(prefix, send, options, cluster)


def edit(prefix: str, path: str | None, options: RunOptions, cluster: ClusterOptions) -> int:
    async def send(client: Client, goal: Goal) -> None:
        proposal = _require_proposal(goal)
        criteria = (
            inputs.read_rubric_file(path).criteria if path else await review.edit_criteria(goal, proposal)
        )
        await client.edit(goal.id, proposal.revision, criteria=criteria)

    return _send_and_follow(prefix, send, options, cluster)


def reject(prefix: str, feedback: str, options: RunOptions, cluster: ClusterOptions) -> int:
    async def send(client: Client, goal: Goal) -> None:
        await client.reject(goal.id, _require_proposal(goal).revision, feedback)

    return _send_and_follow(prefix, send, options, cluster)


def reply_or_amend(
    prefix: str,
    text: str,
    sources: inputs.Given,
    options: RunOptions,
    cluster: ClusterOptions,
    *,
    amend: bool,
) -> int:
    async def send(client: Client, goal: Goal) -> None:
        materials, _ = await inputs.read(sources, None)
        if amend:
            await client.amend(goal.id, text, allow=options.allow, **dict(materials))
            return
        await client.reply(goal.id, text, allow=options.allow, via_git=options.via_git, **dict(materials))
        if text and materials.empty and not (await client.setup()).models["worker"]:
            say("note", "No model is set (DONEGATE_MODEL), so your text was stored but has no effect.")

    return _send_and_follow(prefix, send, options, cluster)


def resume(prefix: str, options: RunOptions, cluster: ClusterOptions) -> int:
    return _send_and_follow(prefix, lambda client, goal: client.resume(goal.id), options, cluster)


def stop(prefix: str, command: Literal["pause", "clear", "dismiss"]) -> None:
    async def run() -> None:
        async with session(services=("planner",)) as client:
            goal = await find(client, prefix)
            await {"pause": client.pause, "clear": client.clear, "dismiss": client.dismiss}[command](goal.id)
            goal = await client.goal(goal.id)
            # Dismissing an amendment returns to the approved work, which must not start later, unwatched.
            if goal.is_busy and (await client.setup()).temporary:
                await client.pause(goal.id)
                goal = await client.goal(goal.id)
            err.print(final_message(goal))

    asyncio.run(run())


def undo(prefix: str, allow: list[str], yes: bool, cluster: ClusterOptions) -> int:
    allowed = review.allowed_for_undo(allow)

    async def run() -> int:
        async with _leased_session(prefix, cluster, RunOptions()) as (client, goal):
            show([formatting.target_line(goal)])
            await client.undo(goal.id, override=allowed.override)
            goal = await client.wait(goal.id)
            if offer := goal.offer:
                show(formatting.offer(goal, offer))
                confirmed = await review.confirm_undo(offer, allowed, yes=yes)
                await client.confirm(goal.id, offer.offer, confirmed)
                if not confirmed:
                    say("note", "Nothing was undone.")
                    return 1
                goal = await client.wait(goal.id)
            if goal.offers.conclusion is None:
                raise Refused(goal.block.reason if goal.block else "the undo was cancelled")
            say("pass" if goal.offers.conclusion.succeeded else "fail", goal.offers.conclusion.summary)
            return 0 if goal.offers.conclusion.succeeded else 1

    return run_until_signal(run())


def _require_proposal(goal: Goal) -> GoalProposed:
    if goal.proposal is None:
        raise Refused(f"goal {goal.id} is {goal.status}, and has no proposal to decide on")
    return goal.proposal
