"""Lists, replays and drops dead letters. Their payloads are not exposed, because they may hold Secrets."""

import json
from base64 import b64decode
from dataclasses import asdict, dataclass

from donegate.bus import stored
from donegate.bus.connection import Bus
from donegate.bus.layout import DEAD, GOAL, TASKS
from donegate.client import Client
from donegate.core.masking.text import mask_text
from donegate.errors import Refused
from donegate_cli.bus.admin import admin
from donegate_cli.console import say
from donegate_cli.goals.stopping import entry_point
from donegate_cli.table import print_table


@dataclass(frozen=True)
class DeadLetter:
    id: int
    time: str
    service: str
    subject: str
    reason: str

    @property
    def goal_id(self) -> str | None:
        return self.subject.split(".")[2] if self.subject.startswith(f"{GOAL}.") else None


async def letters(bus: Bus) -> list[DeadLetter]:
    """Returns all dead letters, oldest first."""
    return [_letter(message) async for message in stored.scan(bus, "DEAD", f"{DEAD}.>", bulk=False)]


@entry_point
async def list_letters(as_json: bool) -> None:
    async with admin() as bus:
        found = await letters(bus)
    if as_json:
        print(json.dumps([asdict(letter) | {"goal_id": letter.goal_id} for letter in found], indent=2))
    elif found:
        rows: list[list[object]] = [
            [one.id, one.time[:19], one.service, one.goal_id or one.subject, one.reason] for one in found
        ]
        print_table("ID UTC SERVICE ABOUT REASON", rows)
    else:
        say("pass", "There are no dead letters.")


@entry_point
async def remove(ids: list[int], *, replay: bool) -> None:
    async with admin("planner") if replay else admin() as bus:
        # Every id is looked up first, so that a mistyped one stops the command before it changes anything.
        for message in [await _message(bus, id) for id in dict.fromkeys(ids)]:
            outcome = await _replay(bus, message) if replay else "dropped"
            await bus.call("STREAM.MSG.DELETE.DEAD", {"seq": message.sequence})
            say("pass", f"{message.sequence}: {outcome}")


async def _replay(bus: Bus, message: stored.StoredMessage) -> str:
    letter = _letter(message)
    if letter.goal_id is None:
        # Any juror can write a dead letter, and must not get its content published with the admin's rights.
        if (letter.service, letter.subject) != ("planner", TASKS):
            raise Refused(
                f"dead letter {letter.id} is neither a task nor a goal event: it can only be dropped"
            )
        # Repeating this is safe, because the task's request id names the same goal.
        await bus.store(TASKS, message.data)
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


async def _message(bus: Bus, id: int) -> stored.StoredMessage:
    message = await stored.first_after(bus, "DEAD", f"{DEAD}.>", id - 1) if id > 0 else None
    if message is None or message.sequence != id:
        raise Refused(f"there is no dead letter {id}", code="not_found")
    return message


def _letter(message: stored.StoredMessage) -> DeadLetter:
    header = message.headers.get
    try:
        reason = b64decode(header("Donegate-Reason", "")).decode(errors="replace")
    except ValueError:
        reason = "(unreadable)"
    service = message.subject.removeprefix(f"{DEAD}.")
    return DeadLetter(
        message.sequence,
        header("Donegate-Time", ""),
        service,
        header("Donegate-Subject", ""),
        mask_text(reason),
    )
