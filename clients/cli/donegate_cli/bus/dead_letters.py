"""Lists, replays and drops dead letters. Their payloads are not exposed, because they may hold Secrets."""

from base64 import b64decode
from dataclasses import dataclass

from donegate.bus import stored
from donegate.bus.connection import Bus
from donegate.bus.layout import DEAD, GOAL, TASKS
from donegate.core.masking import mask_text
from donegate.errors import Refused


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


async def find(bus: Bus, id: int) -> DeadLetter:
    return _letter(await _message(bus, id))


async def publish_again(bus: Bus, letter: DeadLetter) -> None:
    """Publishes a task again. Repeating this is safe, because its request id names the same goal."""
    # Any juror can write a dead letter, and must not get its content published with the admin's rights.
    if (letter.service, letter.subject) != ("planner", TASKS):
        raise Refused(f"dead letter {letter.id} is neither a task nor a goal event: it can only be dropped")
    await bus.store(TASKS, (await _message(bus, letter.id)).data)


async def drop(bus: Bus, letter: DeadLetter) -> None:
    await bus.call("STREAM.MSG.DELETE.DEAD", {"seq": letter.id})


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
