"""Finds a model's quotes in the evidence that it was shown."""

from collections.abc import Iterable

from donegate.core.masking.text import mask_text
from donegate.jury.case import Evidence


class QuoteFinder:
    def __init__(self, evidence: Evidence) -> None:
        # Masked as it was on its way to the model.
        self._shown = [
            (one.label, _normalize(mask_text(f"{one.label}\n{one.text}"))) for one in evidence.exhibits
        ]

    def source_of(self, quote: str) -> str | None:
        """Return the label of the first item that contains the quote."""
        wanted = _normalize(quote)
        return next((label for label, text in self._shown if wanted in text), None)

    def problems(self, quotes: Iterable[str]) -> list[str]:
        invented = [quote for quote in non_empty(quotes) if self.source_of(quote) is None]
        return [f"the evidence does not contain the quote {quote[:80]!r}" for quote in invented]


def non_empty(quotes: Iterable[str]) -> list[str]:
    return [quote for quote in quotes if _normalize(quote)]


def _normalize(text: str) -> str:
    """Remove whitespace and JSON escapes, which models do not keep when they quote."""
    return "".join(text.replace("\\n", "").replace("\\", "").split())
