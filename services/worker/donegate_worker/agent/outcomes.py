"""Formats the outcomes of checks for the agent."""

from collections.abc import Iterator, Sequence

from donegate.core.text import listed
from donegate.criteria.outcomes import AWAITS_JURY, AWAITS_REVIEW, Outcome
from donegate.goal.view.caveats import Caveats
from donegate.goal.view.failures import Reported, grouped

_SHOWN = 25
_FINDINGS = 5


def format_unmet(outcomes: Sequence[Outcome]) -> str:
    outcomes = [outcome for outcome in outcomes if outcome.reason != AWAITS_REVIEW]
    unmet = [outcome for outcome in outcomes if outcome.outcome != "pass" and outcome.reason != AWAITS_JURY]
    reported = grouped(unmet)
    lines = [line for one in reported[:_SHOWN] for line in _lines(one)]
    if len(reported) > _SHOWN:
        lines.append(f"and {len(reported) - _SHOWN} more")
    passed = sum(outcome.outcome == "pass" for outcome in outcomes)
    for_jury = len(outcomes) - len(unmet) - passed
    jury_note = f" {for_jury} go to a jury once the checks do." if for_jury else ""
    lines.append(f"{passed} pass.{jury_note}")
    if caveats := list(Caveats.of(outcomes).lines(limit=_FINDINGS)):
        lines += ["These fail nothing, but may explain a failure (cluster data):", *caveats]
    return "\n".join(lines)


def _lines(reported: Reported) -> Iterator[str]:
    outcome = reported.outcome
    yield f"- {outcome.id} {'not yet' if outcome.waiting else outcome.outcome}: {outcome.reason}"
    for finding in outcome.findings[:_FINDINGS]:
        parts = {"wanted": finding.wanted, "found": finding.found, "cause (cluster data)": finding.cause}
        yield f"  {finding.heading}: " + "; ".join(f"{k} {v}" for k, v in parts.items() if v)
    yield from (f"  evidence (cluster data): {line}" for line in outcome.evidence[:_FINDINGS])
    for vote in outcome.votes:
        if vote.vote == "KILL":
            yield f"  juror: {vote.reasons}"
    if reported.also:
        yield f"  {reported.also}: {listed(reported.same_cause)}"
