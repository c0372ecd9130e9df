"""The criteria that a jury votes on, and the evidence that it is shown."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from donegate.core.objects import Data
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome, Version

# A shorter excerpt of an item would not be useful.
_MIN_ITEM_CHARS = 1000
_LONGEST_LABEL = 400


class EvidenceItem(Data):
    """One piece of evidence, already masked."""

    label: str
    text: str
    cut: bool = False


class Case(Data):
    criteria: tuple[Criterion, ...]
    evidence: dict[str, tuple[EvidenceItem, ...]] = Field(description="By criterion id")
    gaps: dict[str, Outcome] = Field(default_factory=dict, description="Criteria whose evidence is missing")
    versions: dict[str, tuple[Version, ...]] = Field(default_factory=dict, description="The objects read")

    @classmethod
    def of(cls, criteria: Sequence[Criterion], exhibits: Sequence[EvidenceItem]) -> Self:
        """Build a case in which all criteria share the same evidence."""
        return cls(criteria=tuple(criteria), evidence={one.id: tuple(exhibits) for one in criteria})


class Evidence(Data):
    """The part of a criterion's evidence that fits on a ballot."""

    exhibits: tuple[EvidenceItem, ...] = Field((), description="The evidence that is shown")
    left_out: int = Field(0, description="Exhibits of which nothing is shown")

    @property
    def size(self) -> int:
        return sum(len(item.label) + len(item.text) for item in self.exhibits)

    @property
    def omitted(self) -> str:
        """A description of what was cut or left out. Empty if everything is shown."""
        cut = sum(item.cut for item in self.exhibits)
        total = len(self.exhibits) + self.left_out
        parts = [
            f"{count} of {total} {how}"
            for count, how in ((cut, "cut short"), (self.left_out, "left out"))
            if count
        ]
        return " and ".join(parts)

    def within(self, limit: int) -> Evidence:
        """Shrink to `limit` characters. Short items stay whole, and long ones share the rest equally."""
        if self.size <= limit and len(self.exhibits) * 50 <= limit:
            return self
        kept: list[EvidenceItem] = []
        needed = 0
        for item in self.exhibits:
            label = item.label[:_LONGEST_LABEL]
            needed += max(len(label) + min(len(item.text), _MIN_ITEM_CHARS), 50)
            if kept and needed > limit:
                break
            kept.append(item.model_copy(update={"label": label}))
        max_length = _max_length([len(one.text) for one in kept], limit - sum(len(one.label) for one in kept))
        shown = (
            EvidenceItem(
                label=one.label, text=one.text[:max_length], cut=one.cut or len(one.text) > max_length
            )
            for one in kept
        )
        return Evidence(exhibits=tuple(shown), left_out=self.left_out + len(self.exhibits) - len(kept))


def _max_length(lengths: list[int], budget: int) -> int:
    """Return the length to which each text must be cut for all of them to fit."""
    for index, length in enumerate(sorted(lengths)):
        max_length = budget // (len(lengths) - index)
        if length > max_length:
            return max(max_length, 0)
        budget -= length
    return max(lengths)
