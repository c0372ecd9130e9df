"""How proposals, diffs and outcomes look in a terminal."""

import json
from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from donegate.core.text import counted
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome
from donegate.goal.events import ChangesOffered, GoalProposed
from donegate.goal.scope import PreviewedChange, diff_of
from donegate.goal.state import Goal
from donegate.goal.usage import Usage, total_cost
from donegate_cli.console import marked, plain
from donegate_cli.findings import outcome_lines

# Past this, what passes is only counted, and a diff of new objects is only listed.
_LONG_LIST = 60
_LONG_DIFF = 600
_DIFF_STYLES = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@@": "cyan", "#": "bold"}


def heading(text: str) -> Text:
    return Text(f"\n{text}", style="bold")


def paragraph(text: str, style: str = "") -> Text:
    return Text("  " + plain(text).replace("\n", "\n  "), style=style)


def place(goal: Goal) -> Text:
    opened = goal.opened
    return marked("step", f"Goal {goal.id} on {opened.target}, namespace {opened.namespace}")


def proposal(goal: Goal, revision: GoalProposed) -> Iterator[Text]:
    yield heading(f"Revision {revision.revision}: {plain(revision.objective)}")
    if revision.instructions:
        yield paragraph(f"Asked: {revision.instructions}", "dim")
    if revision.plan:
        yield paragraph(revision.plan)
    if revision.changes:
        yield heading("Changes")
        yield from changes(goal, revision.changes)
    yield heading("Criteria")
    yield from _criteria(goal, revision)
    yield heading("Scope")
    yield paragraph(", ".join(revision.scope.flags()) or "no writes")
    if revision.agent_scope is not None and not revision.instructions:
        yield paragraph(
            f"If a criterion fails, the agent may repair within {', '.join(revision.agent_scope.flags())}"
        )
    yield from (marked("note", note, indent=2) for note in revision.notes)
    yield Text()


def offer(goal: Goal, offered: ChangesOffered) -> Iterator[Text]:
    yield heading("To undo" if offered.purpose == "undo" else "The agent would make this change")
    yield from changes(goal, offered.changes)
    yield from (marked("unknown", warning, indent=2) for warning in offered.warnings)
    yield Text()


def changes(goal: Goal, previewed: Sequence[PreviewedChange]) -> Iterator[Text]:
    lines = plain(diff_of(previewed)).splitlines()
    if len(lines) > _LONG_DIFF:
        created = [change.ref for change in previewed if change.verb == "create"]
        lines = plain(diff_of(change for change in previewed if change.verb != "create")).splitlines()
        lines += [f"+ {ref}" for ref in created[:_LONG_LIST]]
        lines += [f"# {len(created)} new objects; `donegate show {goal.id} --diff` has them in full"] * bool(
            created
        )
    for line in lines:
        yield Text(
            f"  {line}", next((style for start, style in _DIFF_STYLES.items() if line.startswith(start)), "")
        )


def _criteria(goal: Goal, revision: GoalProposed) -> Iterator[Text]:
    now = {outcome.id: outcome for outcome in revision.holds_now}
    agreed = {criterion.id: criterion for criterion in goal.approved.criteria} if goal.approved else {}
    derived = set(revision.derived)
    folded = derived if len(derived) > _LONG_LIST else set()
    for criterion in revision.criteria:
        if criterion.id in folded:
            continue
        news = (
            ""
            if not agreed or agreed.get(criterion.id) == criterion
            else "changed"
            if criterion.id in agreed
            else "new"
        )
        holds = criterion.id in now and now[criterion.id].outcome == "pass"
        remarks = ", ".join(filter(None, [news, "holds now" if holds else ""]))
        yield marked("holds" if holds else "open", criterion.text, indent=2) + Text(
            f"  ({remarks})" * bool(remarks), "dim"
        )
        if criterion.id not in derived and criterion.id != "unharmed" and (news or not agreed):
            yield paragraph(f"    {check_text(criterion)}", "dim")
        if doubt := revision.doubts.get(criterion.id):
            yield marked("unknown", f"doubt: {doubt}", indent=6)
    if folded:
        holding = sum(now[id].outcome == "pass" for id in folded if id in now)
        yield marked(
            "open",
            f"{len(folded)} criteria that the objects are as written, healthy and wired ({holding} hold now)",
            2,
        )
    kept = {criterion.id for criterion in revision.criteria}
    yield from (
        Text(f"  - {plain(old.text)}  (dropped)", "red") for id, old in agreed.items() if id not in kept
    )


def check_text(criterion: Criterion) -> str:
    if criterion.check is None:
        return "decided by the jury"
    fields = criterion.check.model_dump(mode="json", exclude_defaults=True)
    return f"{criterion.check.type}: {json.dumps(fields, ensure_ascii=False)[1:-1]}"


def outcomes(criteria: Sequence[Criterion], found: Iterable[Outcome]) -> Iterator[Text]:
    by_id = {outcome.id: outcome for outcome in found}
    passed = 0
    for criterion in criteria:
        if (outcome := by_id.get(criterion.id)) is None:
            yield marked("open", criterion.text, indent=2)
        elif outcome.outcome == "pass" and len(criteria) > _LONG_LIST:
            passed += 1
        else:
            yield from outcome_lines(criterion.text, outcome)
    if passed:
        yield marked("pass", f"{passed} criteria", indent=2)


def spending(usages: Sequence[Usage]) -> Iterator[str]:
    for usage in usages:
        cost = total_cost([usage])
        price = "cost unknown" if cost is None else f"${cost:.4f}"
        calls = counted(usage.calls, "call")
        yield f"{usage.role} ({usage.model}): {calls}, {usage.tokens:,} tokens, {price}"
