"""Takes a combined result apart, so that excusing one problem cannot hide another."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from donegate.checks.results import CheckResult, all_of
from donegate.criteria.outcomes import Finding


def problems_in(result: CheckResult) -> Iterator[CheckResult]:
    """Yields each single result that has not passed, including those that the findings leave out."""
    if result.state == "ok":
        return
    if result.state == "unknown" or not result.parts:
        yield result
        return
    problems = [problem for part in result.parts for problem in problems_in(part)]
    inherited = {finding for problem in problems for finding in problem.findings}
    if own := tuple(finding for finding in result.findings if finding not in inherited):
        yield replace(result, findings=own, parts=())
    for problem in problems:
        # Whoever combined them knew that a broken part may still recover.
        may_recover = result.state == "waiting" and problem.state == "broken"
        yield replace(problem, state="waiting") if may_recover else problem


def without(
    result: CheckResult, is_excused: Callable[[Finding], bool]
) -> tuple[CheckResult, list[CheckResult]]:
    """Returns the result that remains without the excused findings, and the problems that were removed."""
    remaining, removed = [], []
    for problem in problems_in(result):
        excused = () if problem.state == "unknown" else tuple(filter(is_excused, problem.findings))
        if not excused:
            remaining.append(problem)
            continue
        removed.append(replace(problem, findings=excused))
        if kept := tuple(finding for finding in problem.findings if finding not in excused):
            remaining.append(replace(problem, findings=kept, reason=kept[0].summary))
    if not removed:
        return result, []
    rest = all_of(remaining)
    decided = {"state", "reason", "findings", "parts", "may_be_applied_soon"}
    return replace(result, **{name: getattr(rest, name) for name in decided}), removed
