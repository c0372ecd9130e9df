"""Detects a damaged goal log.

Positions show a missing event, unless it was the last one. So an event that stops a goal is also noted in a
checkpoint, in another stream: a goal that lost such an event would otherwise turn active again.
"""

from pydantic import ValidationError

from donegate.bus import stored
from donegate.bus.connection import Bus
from donegate.core.objects import Data
from donegate.errors import Refused
from donegate.goal.state import Goal


class DamagedLog(Refused):
    code = "damaged_log"

    def __init__(self, goal_id: str, problem: str) -> None:
        super().__init__(
            f"the log of goal {goal_id} is damaged: {problem}. No service will work on it. "
            f"Restore a backup, or remove the goal with `donegate delete {goal_id}`."
        )


class Checkpoint(Data):
    # The id of the goal's first event. After a removal, the same request opens a new goal with the same id.
    first_event: str
    position: int
    sequence: int


def require_position(goal_id: str, expected: int, found: object) -> None:
    if found == expected:
        return
    if isinstance(found, int) and found > expected:
        raise DamagedLog(goal_id, f"event {expected} is missing or unreadable")
    raise DamagedLog(goal_id, f"event {expected} is out of order")


async def write_checkpoint(bus: Bus, goal: Goal, sequence: int) -> None:
    checkpoint = Checkpoint(first_event=goal.opened.event_id, position=goal.position, sequence=sequence)
    await bus.store(_subject(goal.id), checkpoint.model_dump_json().encode())


async def checkpointed_position(bus: Bus, goal: Goal) -> int:
    """Returns a position that the goal's log is known to have reached, or 0."""
    message = await stored.last(bus, "PARTS", _subject(goal.id))
    checkpoint = _parse(message.data) if message else None
    if checkpoint and checkpoint.first_event == goal.opened.event_id:
        return checkpoint.position
    return 0


async def drop_checkpoints_after(bus: Bus, sequence: int) -> None:
    """Deletes checkpoints that are ahead of a restored log. A backup copies the log first."""
    async for message in stored.scan(bus, "PARTS", _subject("*"), bulk=False):
        checkpoint = _parse(message.data)
        if checkpoint and checkpoint.sequence > sequence:
            await bus.call("STREAM.MSG.DELETE.PARTS", {"seq": message.sequence, "no_erase": True})


def _subject(goal_id: str) -> str:
    return f"donegate.parts.{goal_id}.checkpoint"


def _parse(data: bytes) -> Checkpoint | None:
    try:
        return Checkpoint.model_validate_json(data)
    except ValidationError:
        return None
