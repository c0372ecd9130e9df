"""Keeps two goals from writing the same object at the same time."""

from collections.abc import Sequence

from donegate.bus.goal_log import GoalLog
from donegate.bus.writers import Writers
from donegate.goal.events import ReplyReceived
from donegate.goal.scope import Previewed
from donegate.goal.state import Goal
from donegate_worker.changes.guards import MustAsk


async def require_sole_writer(
    goal: Goal, changes: Sequence[Previewed], writers: Writers, goals: GoalLog
) -> None:
    """A reply that comes after the other goal's write says that the person knows of it."""
    existing = [change.ref for change in changes if change.verb != "create"]
    if not existing:
        return
    await writers.catch_up()
    replied = max((event.at for event in goal.inputs if isinstance(event, ReplyReceived)), default=None)
    others = {
        other_id: ref
        for ref in existing
        for other_id, at in writers.others(ref, goal.id).items()
        if not (replied and replied > at)
    }
    for other_id, ref in others.items():
        other = await goals.find(other_id)
        if other and other.status == "active" and other.opened.cluster.same_as(goal.opened.cluster):
            raise MustAsk(
                "conflict",
                f"Goal {other_id} ({other.objective[:80]}) is active, and has also changed {ref}. "
                "Wait for it, or clear it.",
            )
