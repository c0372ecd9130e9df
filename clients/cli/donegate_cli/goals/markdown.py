"""A goal as a report for a ticket."""

import re
from collections.abc import Iterable, Iterator, Sequence

from donegate.goal.events import GoalComplete
from donegate.goal.queries import report
from donegate.goal.state import Goal
from donegate_cli.goals.views import spending


def markdown(goal: Goal) -> str:
    return "\n".join(_sections(goal)) + "\n"


def _sections(goal: Goal) -> Iterator[str]:
    opened, done = goal.opened, goal.completion
    yield f"# {_text(goal.objective)}\n"
    facts = {
        "Goal": goal.id,
        "Status": goal.status
        + ", then regressed" * bool(goal.grading.regression)
        + ", then undone" * goal.offers.undone,
        "Cluster": f"{opened.cluster.name} ({opened.cluster.server})",
        "User": opened.user or "",
        "Namespace": opened.namespace,
        "Submitted": f"{opened.at:%Y-%m-%d %H:%M:%S} UTC by {opened.by}",
        "Approved": f"revision {goal.planning.approval.revision} by {goal.planning.approval.by}"
        if goal.planning.approval
        else "",
        "Verified": f"{done.at:%Y-%m-%d %H:%M:%S} UTC" if done else "",
        "Attempts": str(goal.work.attempts),
        "Jurors": ", ".join(done.jurors) if done else "",
        "Models": "; ".join(spending(goal.usage)) or "none",
        "Labels": ", ".join(f"{name}={value}" for name, value in opened.labels.items()),
        "Blocked": goal.blocker.reason if goal.blocker else "",
        "Answer": goal.answer,
    }
    yield from (f"- **{name}:** {_text(value)}" for name, value in facts.items() if value)
    rows = [(one.outcome, one.text, "; ".join([one.reason, *one.notes])) for one in report(goal).criteria]
    yield from _table("Criteria", ("Outcome", "Criterion", "Found"), rows)
    if done:
        yield from _of_completion(done)


def _of_completion(done: GoalComplete) -> Iterator[str]:
    yield from _table("Waived after failing", ("Criterion",), [(one.text,) for one in done.waived])
    yield from _table("Overrides", ("Object", "Owner"), [(str(one.ref), one.owner) for one in done.overrides])
    versions = [(str(one.ref), one.uid, one.resource_version) for one in done.objects]
    yield from _table("Objects verified", ("Object", "UID", "Version"), versions)


def _table(title: str, headings: Sequence[str], rows: Sequence[Iterable[str]]) -> Iterator[str]:
    if rows:
        yield f"\n## {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}"
        yield from (f"| {' | '.join(map(_text, row))} |" for row in rows)


def _text(text: str) -> str:
    """Text from tasks, models and clusters must not become markup, a link or a mention."""
    return re.sub(r"[\\`*_\[\]<>|#!~&]", r"\\\g<0>", " ".join(text.split())).replace("@", "@\u200b")
