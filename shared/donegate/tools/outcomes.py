"""Outcomes of checks, as a model reads them."""

from collections.abc import Iterator, Sequence

from donegate.criteria.outcomes import AWAITS_JURY, Outcome

_SHOWN = 25
_FINDINGS = 5


def shortfalls(outcomes: Sequence[Outcome]) -> str:
    short = [outcome for outcome in outcomes if outcome.outcome != "pass" and outcome.reason != AWAITS_JURY]
    lines = [line for outcome in short[:_SHOWN] for line in _lines(outcome)]
    if len(short) > _SHOWN:
        lines.append(f"and {len(short) - _SHOWN} more")
    passed = sum(outcome.outcome == "pass" for outcome in outcomes)
    later = len(outcomes) - len(short) - passed
    return "\n".join([*lines, f"{passed} pass." + f" {later} go to a jury once the checks do." * bool(later)])


def _lines(outcome: Outcome) -> Iterator[str]:
    yield f"- {outcome.id} {'not yet' if outcome.waiting else outcome.outcome}: {outcome.reason}"
    for finding in outcome.findings[:_FINDINGS]:
        parts = {"wanted": finding.wanted, "found": finding.found, "cause (cluster data)": finding.cause}
        yield f"  {finding.heading}: " + "; ".join(f"{k} {v}" for k, v in parts.items() if v)
    for vote in outcome.votes:
        if vote.vote == "KILL":
            yield f"  juror: {vote.reasons}"
