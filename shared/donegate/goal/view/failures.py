"""Groups failed criteria by their cause, so that each cause is reported once."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from donegate.criteria.outcomes import Finding, Outcome


class Reported(NamedTuple):
    outcome: Outcome
    # The ids of the other criteria that fail only for causes that `outcome` reports.
    same_cause: list[str]

    @property
    def also(self) -> str:
        count = len(self.same_cause)
        if count == 1:
            return "1 more criterion fails for the same cause"
        return f"{count:,} more criteria fail for the same cause" if count else ""


def grouped(outcomes: Iterable[Outcome]) -> list[Reported]:
    """Returns the outcomes in order, without the failures that add no cause to another one's."""
    found = [Reported(outcome, []) for outcome in outcomes]
    failed = [(one, _causes(one.outcome)) for one in found if one.outcome.outcome == "fail"]
    reporters: dict[Hashable, Reported] = {}
    repeated = set()
    # The failure with the fewest causes explains them best.
    for one, causes in sorted(failed, key=lambda pair: len(pair[1])):
        if causes and all(cause in reporters for cause in causes):
            reporters[causes[0]].same_cause.append(one.outcome.id)
            repeated.add(one.outcome.id)
        for cause in causes:
            reporters.setdefault(cause, one)
    return [one for one in found if one.outcome.id not in repeated]


def failure_reasons(outcomes: Iterable[Outcome]) -> list[str]:
    """Returns one line for each cause of failure."""
    return [
        one.outcome.reason + (f" (fails {len(one.same_cause) + 1:,} criteria)" if one.same_cause else "")
        for one in grouped(outcomes)
        if one.outcome.outcome == "fail"
    ]


def _causes(outcome: Outcome) -> list[Hashable]:
    return list(dict.fromkeys(map(_cause, outcome.findings)))


def _cause(finding: Finding) -> Hashable:
    return finding.root or (finding.object, finding.rule, finding.field, finding.wanted, finding.found)
