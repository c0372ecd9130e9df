"""`donegate list` and `donegate show`."""

import asyncio
import json
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import cast

from rich.text import Text

from donegate.client import Client
from donegate.core import clock
from donegate.goal.queries import GoalSummary, report
from donegate.goal.scope import diff_of
from donegate.goal.state import Goal, Status
from donegate_cli.console import marked, out, plain, say
from donegate_cli.goals import views
from donegate_cli.goals.lookup import find
from donegate_cli.goals.markdown import markdown
from donegate_cli.goals.narrator import ITEM_MARKS
from donegate_cli.goals.status import standing
from donegate_cli.session import session
from donegate_cli.table import print_table

_PAGE = 200


def list_goals(statuses: list[str], limit: int, as_json: bool) -> None:
    async def fetch() -> list[GoalSummary]:
        goals: list[GoalSummary] = []
        before = None
        async with session(role="subscriber", services=("planner",)) as client:
            while len(goals) < limit:
                wanted = cast(list[Status], statuses)
                page = await client.goals(*wanted, before=before, limit=min(limit - len(goals), _PAGE))
                goals += page.goals
                if (before := page.next) is None:
                    break
        return goals

    goals = asyncio.run(fetch())
    if as_json:
        print(json.dumps([goal.model_dump(mode="json") for goal in goals]))
    elif goals:
        print_table("ID STATUS MET CLUSTER NAMESPACE AGE OBJECTIVE", [_row(goal) for goal in goals])
    else:
        say("note", "No such goals." if statuses else "No goals yet. Start one with `donegate run`.")


def _row(goal: GoalSummary) -> list[object]:
    status = "regressed" if goal.regressed else goal.status
    met = f"{goal.passed}/{goal.total}" if goal.total else None
    return [goal.id, status, met, goal.cluster, goal.namespace, _age(goal.submitted_at), goal.objective[:70]]


def _age(moment: datetime) -> str:
    seconds = max(-clock.until(moment), 0)
    size, unit = next(
        (size, unit)
        for size, unit in ((86400, "d"), (3600, "h"), (60, "m"), (1, "s"))
        if seconds >= 2 * size or size == 1
    )
    return f"{seconds // size:.0f}{unit}"


def show(start: str, form: str | None) -> None:
    async def run() -> None:
        async with session(role="subscriber", services=("planner",)) as client:
            goal = await find(client, start)
            if form:
                sys.stdout.write(await _as_text(client, goal, form))
            else:
                out.print(Text("\n").join(_for_people(goal)))

    asyncio.run(run())


async def _as_text(client: Client, goal: Goal, form: str) -> str:
    match form:
        case "json":
            return report(goal).model_dump_json(exclude={"next"}) + "\n"
        case "markdown":
            return plain(markdown(goal))
        case "manifests":
            return await client.manifests(goal.id)
        case "diff":
            return plain(diff_of(shown.changes)) if (shown := goal.offer or goal.latest) else ""
    events = await client.events(goal.id)
    return "".join(json.dumps({"type": one.type} | one.model_dump(mode="json")) + "\n" for one in events)


def _for_people(goal: Goal) -> Iterator[Text]:
    yield views.place(goal)
    if goal.proposal:
        yield from views.proposal(goal, goal.proposal)
    else:
        yield views.heading(plain(goal.objective))
        if goal.planning.approval:
            yield views.paragraph(
                f"Revision {goal.planning.approval.revision}, approved by {goal.planning.approval.by}",
                "dim",
            )
        if goal.work.checklist:
            yield views.heading("Checklist")
            yield from (marked(ITEM_MARKS[item.status], item.text, indent=2) for item in goal.work.checklist)
        if goal.approved:
            yield views.heading("Criteria")
            yield from views.outcomes(goal.approved.criteria, goal.grading.outcomes)
        if goal.answer:
            yield views.paragraph(goal.answer)
        yield from views.offer(goal, goal.offer) if goal.offer else [Text()]
    yield from (marked("note", line) for line in views.spending(goal.usage))
    yield marked(*standing(goal))
