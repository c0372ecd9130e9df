"""Implements `donegate delete`."""

from donegate_cli.console import say
from donegate_cli.goals.lookup import find_summary
from donegate_cli.goals.prompts import can_ask, choose
from donegate_cli.goals.stopping import entry_point
from donegate_cli.session import session


@entry_point
async def delete(prefix: str, yes: bool) -> int:
    async with session(services=("planner",)) as client:
        # A summary exists even if the log is damaged.
        goal = await find_summary(client, prefix)
        say("step", f"Goal {goal.id}, {goal.status}: {goal.objective[:200]}")
        say(
            "note",
            "This removes its log, files, transcripts and the prior values that `undo` needs. "
            "The cluster is not changed.",
        )
        if not yes and not can_ask():
            say("note", "Nothing was deleted. Pass --yes to confirm.")
            return 1
        if not yes and await choose("Delete it permanently?", "yes", "no") != "yes":
            say("note", "Nothing was deleted.")
            return 1
        await client.delete(goal.id)
        say("pass", f"Deleted goal {goal.id}.")
        return 0
