"""How proposals, diffs and outcomes read in a message."""

import json
from collections.abc import Iterable, Iterator, Sequence

from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome
from donegate.goal.events import GoalProposed
from donegate.goal.scope import PreviewedChange, diff_of
from donegate_slack.blocks import Line, clipped

_MARKS = {"pass": "✔", "fail": "✗", "unknown": "?"}
_LISTED = 15


def terms(proposal: GoalProposed) -> Iterator[Line]:
    yield Line(f"Revision {proposal.revision}: {proposal.objective}", "bold")
    yield Line(f"Scope: {', '.join(proposal.scope.flags()) or 'no writes'}")
    if proposal.agent_scope is not None and not proposal.instructions:
        yield Line(
            f"If a criterion fails, the agent may repair within {', '.join(proposal.agent_scope.flags())}"
        )
    for owner in dict.fromkeys(change.owner for change in proposal.changes if change.owner):
        yield Line(f"{owner} owns some of these objects, and would revert an override.")
    yield from (Line(f"• {note}") for note in proposal.notes)
    if proposal.instructions:
        yield Line(f"\nAsked: {clipped(proposal.instructions, 3000)}")
    if proposal.plan:
        yield Line(f"\n{proposal.plan}")


def diff(changes: Sequence[PreviewedChange]) -> Iterator[Line]:
    """What is deleted or altered comes first, as the end of a long diff is not shown."""
    if changes:
        verbs = [change.verb for change in changes]
        order = ("delete", "update", "create")
        counts = ", ".join(f"{verbs.count(verb)} to {verb}" for verb in order if verb in verbs)
        yield Line(f"\nChanges: {counts}", "bold")
        yield Line(diff_of(sorted(changes, key=lambda change: order.index(change.verb))).rstrip(), "code")


def criteria(proposal: GoalProposed, agreed: Sequence[Criterion]) -> Iterator[Line]:
    """`agreed` are those approved before. Criteria that manifests imply come last."""
    holding = {outcome.id for outcome in proposal.holds_now if outcome.outcome == "pass"}
    before = {criterion.id: criterion for criterion in agreed}
    kept = {criterion.id for criterion in proposal.criteria}
    routine = {*proposal.derived, "unharmed"}
    yield Line(f"\nCriteria: {len(kept)}", "bold")
    yield from (Line(f"✗ {old.text}  (dropped)") for old in agreed if old.id not in kept)
    for criterion in sorted(proposal.criteria, key=lambda one: one.id in routine):
        old, holds = before.get(criterion.id), criterion.id in holding
        news = "" if not before or old == criterion else "changed" if old else "new"
        remarks = ", ".join(filter(None, [news, "holds now" * holds]))
        yield Line(f"{'●' if holds else '○'} {criterion.text}" + f"  ({remarks})" * bool(remarks))
        if criterion.id not in routine and old != criterion:
            yield Line(f"     {_check(criterion)}", "italic")
        if doubt := proposal.doubts.get(criterion.id):
            yield Line(f"     ? doubt: {doubt}")


def _check(criterion: Criterion) -> str:
    if check := criterion.check:
        fields = check.model_dump(mode="json", exclude_defaults=True)
        return f"{check.type} {json.dumps(fields, ensure_ascii=False)}"
    return "decided by the jury"


def outcomes(sentences: dict[str, str], found: Iterable[Outcome], *, causes: bool) -> Iterator[Line]:
    """What has not passed comes first. Many passes are only counted."""
    passed = []
    for outcome in found:
        sentence = sentences.get(outcome.id, outcome.id)
        if outcome.outcome == "pass":
            passed.append(Line(f"✔ {sentence}"))
            continue
        yield Line(f"{'◎' if outcome.waiting else _MARKS[outcome.outcome]} {sentence}")
        yield Line(f"     {clipped(outcome.reason, 500)}", "italic")
        if causes and (details := "\n".join(_details(outcome))):
            yield Line(clipped(details, 1500), "code")
    yield from passed if len(passed) <= _LISTED else [Line(f"✔ {len(passed)} criteria")]


def _details(outcome: Outcome) -> Iterator[str]:
    for finding in outcome.findings:
        yield f"{finding.object} {finding.field}".strip()
        said = finding.model_dump(include={"wanted", "found", "cause"}, exclude_defaults=True)
        yield from (f"  {label}: {value}" for label, value in said.items())
    yield from (f"{vote.juror} {vote.vote}: {vote.reasons}" for vote in outcome.votes)
