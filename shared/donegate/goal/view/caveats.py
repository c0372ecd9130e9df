"""What qualifies a verdict: warnings, waived findings, and what could not be exercised."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from donegate.core.text import counted
from donegate.criteria.outcomes import Finding, Outcome, WaivedFinding

_MAX_OF_EACH = 10


@dataclass(frozen=True)
class Caveats:
    """Each item appears once, however many criteria report it."""

    warnings: tuple[Finding, ...]
    waived: tuple[WaivedFinding, ...]
    not_exercised: tuple[str, ...]

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> Self:
        found = list(outcomes)
        return cls(
            tuple(dict.fromkeys(item for outcome in found for item in outcome.warnings)),
            tuple(dict.fromkeys(item for outcome in found for item in outcome.waived)),
            tuple(dict.fromkeys(item for outcome in found for item in outcome.not_exercised)),
        )

    @property
    def suffix(self) -> str:
        """What follows the verdict, such as ", with 2 warnings". It may be empty."""
        counts = ((len(self.warnings), "warning"), (len(self.waived), "waived finding"))
        parts = [counted(number, noun) for number, noun in counts if number]
        return f", with {' and '.join(parts)}" if parts else ""

    def lines(self, limit: int | None = _MAX_OF_EACH) -> Iterator[str]:
        yield from _labelled("Warning", [one.summary for one in self.warnings], limit)
        yield from _labelled("Waived", [one.summary for one in self.waived], limit)
        yield from _labelled("Not exercised", self.not_exercised, limit)


def has_caveats(outcome: Outcome) -> bool:
    return bool(outcome.warnings or outcome.waived or outcome.not_exercised)


def brief_evidence(outcome: Outcome) -> str:
    """Returns the first line of evidence, and counts the rest."""
    first, *rest = outcome.evidence or ("",)
    return f"{first} (and {len(rest)} more)" if rest else first


def _labelled(label: str, texts: Sequence[str], limit: int | None) -> Iterator[str]:
    shown = texts[:limit]
    yield from (f"{label}: {' '.join(text.split())}" for text in shown)
    if len(texts) > len(shown):
        yield f"{label}: and {len(texts) - len(shown):,} more"
