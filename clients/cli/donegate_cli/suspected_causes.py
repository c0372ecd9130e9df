"""Prints what may be wrong while the checks are still waiting."""

from collections.abc import Iterable

from donegate.criteria.outcomes import Outcome
from donegate.goal.view.failures import grouped
from donegate_cli.console import say


class SuspectedCauses:
    def __init__(self) -> None:
        self._printed: set[tuple[str, str]] = set()

    def print_new(self, outcomes: Iterable[Outcome], indent: int = 0) -> None:
        """Prints each finding's events and log lines, the first time that it has any."""
        for finding in (
            finding for one in grouped(outcomes) for finding in one.outcome.findings if finding.cause
        ):
            if (finding.object, finding.rule) not in self._printed:
                self._printed.add((finding.object, finding.rule))
                say("waiting", f"Suspected cause, in {finding.object}:", indent=indent)
                for line in finding.cause.splitlines():
                    say("note", line, indent=indent + 2)
