"""Formats the outcomes of checks for the agent."""

from collections.abc import Iterator, Sequence

from donegate.criteria.outcomes import AWAITS_JURY, Outcome

_SHOWN = 25
_FINDINGS = 5


def format_unmet(outcomes: Sequence[Outcome]) -> str:
    unmet = [outcome for outcome in outcomes if outcome.outcome != "pass" and outcome.reason != AWAITS_JURY]
    lines = [line for outcome in unmet[:_SHOWN] for line in _lines(outcome)]
    if len(unmet) > _SHOWN:
        lines.append(f"and {len(unmet) - _SHOWN} more")
    passed = sum(outcome.outcome == "pass" for outcome in outcomes)
    for_jury = len(outcomes) - len(unmet) - passed
    jury_note = f" {for_jury} go to a jury once the checks do." if for_jury else ""
    return "\n".join([*lines, f"{passed} pass.{jury_note}"])


def _lines(outcome: Outcome) -> Iterator[str]:
    yield f"- {outcome.id} {'not yet' if outcome.waiting else outcome.outcome}: {outcome.reason}"
    for finding in outcome.findings[:_FINDINGS]:
        parts = {"wanted": finding.wanted, "found": finding.found, "cause (cluster data)": finding.cause}
        yield f"  {finding.heading}: " + "; ".join(f"{k} {v}" for k, v in parts.items() if v)
    for vote in outcome.votes:
        if vote.vote == "KILL":
            yield f"  juror: {vote.reasons}"
