"""Formats the outcomes of criteria for the terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome
from donegate.goal.view.caveats import Caveats, brief_evidence, has_caveats
from donegate.goal.view.failures import grouped
from donegate_cli.console import marked, plain

# In a longer list, passed criteria are only counted.
LONG_LIST = 60


def criteria_lines(
    criteria: Sequence[Criterion], outcomes: Iterable[Outcome], *, in_full: bool = False
) -> Iterator[Text]:
    """Lists criteria, with each cause of failure once. `in_full` adds caveats and all the evidence."""
    by_id = {outcome.id: outcome for outcome in outcomes}
    reported = {one.outcome.id: one for one in grouped(by_id[c.id] for c in criteria if c.id in by_id)}
    passed = 0
    for criterion in criteria:
        if criterion.id not in by_id:
            yield marked("open", criterion.text, indent=2)
        elif one := reported.get(criterion.id):
            has_details = in_full and (has_caveats(one.outcome) or one.outcome.evidence)
            if one.outcome.outcome == "pass" and len(criteria) > LONG_LIST and not has_details:
                passed += 1
                continue
            yield from outcome_lines(criterion.text, one.outcome, in_full=in_full)
            if one.also:
                yield _detail(one.also)
    if passed:
        yield marked("pass", f"{passed} criteria", indent=2)


def caveat_lines(outcomes: Iterable[Outcome]) -> Iterator[Text]:
    return (marked("warning", line) for line in Caveats.of(outcomes).lines())


def outcome_lines(text: str, outcome: Outcome, *, in_full: bool) -> Iterator[Text]:
    yield marked(_mark(outcome), text, indent=2)
    if outcome.outcome != "pass":
        yield _detail(outcome.reason)
    for finding in outcome.findings:
        yield _detail(finding.heading, "dim")
        for label, value in (("wanted", finding.wanted), ("found", finding.found), ("cause", finding.cause)):
            if value:
                yield _detail(f"  {label:<7}" + value.replace("\n", "\n" + " " * 9))
    for vote in outcome.votes:
        yield _detail(f"{vote.juror} ({vote.model}) {vote.vote}: {vote.reasons}", "dim")
    if in_full:
        yield from (_detail(line, "yellow") for line in Caveats.of([outcome]).lines(limit=None))
    for line in outcome.evidence if in_full else filter(None, [brief_evidence(outcome)]):
        yield _detail(f"evidence: {line}", "dim")
    for note in outcome.notes:
        yield _detail(f"note: {note}", "dim")


def _mark(outcome: Outcome) -> str:
    if outcome.waiting:
        return "waiting"
    return "warning" if outcome.outcome == "pass" and has_caveats(outcome) else outcome.outcome


def _detail(text: str, style: str = "") -> Text:
    return Text("      " + plain(text).replace("\n", "\n      "), style=style)
