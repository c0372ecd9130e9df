"""Formats one criterion's outcome for the terminal."""

from collections.abc import Iterator

from rich.text import Text

from donegate.criteria.outcomes import Outcome
from donegate_cli.console import marked, plain


def outcome_lines(text: str, outcome: Outcome) -> Iterator[Text]:
    yield marked("waiting" if outcome.waiting else outcome.outcome, text, indent=2)
    if outcome.outcome != "pass":
        yield _detail(outcome.reason)
    for finding in outcome.findings:
        yield _detail(finding.heading, "dim")
        for label, value in (("wanted", finding.wanted), ("found", finding.found), ("cause", finding.cause)):
            if value:
                yield _detail(f"  {label:<7}" + value.replace("\n", "\n" + " " * 9))
    for vote in outcome.votes:
        yield _detail(f"{vote.juror} ({vote.model}) {vote.vote}: {vote.reasons}", "dim")
    for note in outcome.notes:
        yield _detail(f"note: {note}", "dim")


def _detail(text: str, style: str = "") -> Text:
    return Text("      " + plain(text).replace("\n", "\n      "), style=style)
