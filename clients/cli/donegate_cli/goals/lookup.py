"""From what the person typed to a goal."""

from donegate.client import Client
from donegate.errors import BadInput
from donegate.goal.queries import GoalSummary
from donegate.goal.state import Goal


async def find(client: Client, start: str) -> Goal:
    return await client.goal((await find_summary(client, start)).id)


async def find_summary(client: Client, start: str) -> GoalSummary:
    matches = (await client.goals(prefix=start.lower(), limit=5)).goals if 0 < len(start) <= 16 else ()
    if not matches:
        raise BadInput(f"there is no goal {start}; `donegate list` shows them")
    if len(matches) > 1:
        raise BadInput(f"{start} could be any of {', '.join(goal.id for goal in matches)}")
    return matches[0]
