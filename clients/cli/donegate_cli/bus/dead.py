"""Implements `donegate bus dead`."""

import asyncio
import json
from dataclasses import asdict

from donegate.bus.connection import Bus
from donegate.client import Client
from donegate.errors import Refused
from donegate.settings import load_settings
from donegate_cli.bus import dead_letters
from donegate_cli.bus.admin import admin
from donegate_cli.bus.dead_letters import DeadLetter
from donegate_cli.console import say
from donegate_cli.table import print_table


def list_letters(as_json: bool) -> None:
    async def read() -> list[DeadLetter]:
        async with admin(load_settings()) as bus:
            return await dead_letters.letters(bus)

    letters = asyncio.run(read())
    if as_json:
        print(json.dumps([asdict(letter) | {"goal_id": letter.goal_id} for letter in letters], indent=2))
    elif letters:
        rows: list[list[object]] = [
            [one.id, one.time[:19], one.service, one.goal_id or one.subject, one.reason] for one in letters
        ]
        print_table("ID UTC SERVICE ABOUT REASON", rows)
    else:
        say("pass", "There are no dead letters.")


def replay(ids: list[int]) -> None:
    async def run() -> None:
        async with admin(load_settings(), "planner") as bus:
            for letter in await _find_all(bus, ids):
                outcome = await _replay(bus, letter)
                await dead_letters.drop(bus, letter)
                say("pass", f"{letter.id}: {outcome}")

    asyncio.run(run())


def drop(ids: list[int]) -> None:
    async def run() -> None:
        async with admin(load_settings()) as bus:
            for letter in await _find_all(bus, ids):
                await dead_letters.drop(bus, letter)
                say("pass", f"{letter.id}: dropped")

    asyncio.run(run())


async def _find_all(bus: Bus, ids: list[int]) -> list[DeadLetter]:
    """Looks up every id first, so that a mistyped one stops the command before it changes anything."""
    return [await dead_letters.find(bus, id) for id in dict.fromkeys(ids)]


async def _replay(bus: Bus, letter: DeadLetter) -> str:
    if letter.goal_id is None:
        await dead_letters.publish_again(bus, letter)
        return "the task is published again"
    client = Client(bus)
    goal = await client.goal(letter.goal_id)
    # A reply must not be taken as the answer to a question that the goal has asked since.
    if not (goal.blocker and goal.blocker.code == "failed"):
        raise Refused(
            f"goal {goal.id} is {goal.status}, and no longer waits on this failure: drop letter {letter.id}"
        )
    await client.reply(goal.id)
    return f"goal {goal.id} tries again"
