"""Finds a goal by the start of its id."""

from donegate.client import Client
from donegate.errors import BadInput
from donegate.goal.queries import GoalSummary
from donegate.goal.state import Goal


async def find(client: Client, prefix: str) -> Goal:
    return await client.goal((await find_summary(client, prefix)).id)


async def find_summary(client: Client, prefix: str) -> GoalSummary:
    matches = (await client.goals(prefix=prefix.lower(), limit=5)).goals if 0 < len(prefix) <= 16 else ()
    if not matches:
        raise BadInput(f"there is no goal {prefix}; `donegate list` shows the goals")
    if len(matches) > 1:
        raise BadInput(f"{prefix} matches several goals: {', '.join(goal.id for goal in matches)}")
    return matches[0]
