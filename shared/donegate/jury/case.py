"""What a jury is asked, and what it is shown."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from donegate.core.objects import Data
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome, Version

# A smaller part of an exhibit would say too little to be worth its label.
_SMALLEST_SHARE = 1000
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
        """Every criterion is judged on the same evidence."""
        return cls(criteria=tuple(criteria), evidence={one.id: tuple(exhibits) for one in criteria})


class Evidence(Data):
    """As much of a criterion's evidence as fits on a ballot."""

    exhibits: tuple[EvidenceItem, ...] = ()
    left_out: int = Field(0, description="Exhibits of which nothing is shown")

    @property
    def size(self) -> int:
        return sum(len(exhibit.label) + len(exhibit.text) for exhibit in self.exhibits)

    @property
    def omitted(self) -> str:
        """Empty when everything is shown."""
        cut = sum(exhibit.cut for exhibit in self.exhibits)
        total = len(self.exhibits) + self.left_out
        parts = [
            f"{count} of {total} {how}"
            for count, how in ((cut, "cut short"), (self.left_out, "left out"))
            if count
        ]
        return " and ".join(parts)

    def within(self, limit: int) -> Evidence:
        """Short exhibits stay whole, and long ones share what is left equally."""
        if self.size <= limit and len(self.exhibits) * 50 <= limit:
            return self
        kept: list[EvidenceItem] = []
        needed = 0
        for exhibit in self.exhibits:
            label = exhibit.label[:_LONGEST_LABEL]
            needed += max(len(label) + min(len(exhibit.text), _SMALLEST_SHARE), 50)
            if kept and needed > limit:
                break
            kept.append(exhibit.model_copy(update={"label": label}))
        share = _share([len(one.text) for one in kept], limit - sum(len(one.label) for one in kept))
        shown = (
            EvidenceItem(label=one.label, text=one.text[:share], cut=one.cut or len(one.text) > share)
            for one in kept
        )
        return Evidence(exhibits=tuple(shown), left_out=self.left_out + len(self.exhibits) - len(kept))


def _share(lengths: list[int], room: int) -> int:
    """The longest that any text may be, for all of them to fit."""
    for index, length in enumerate(sorted(lengths)):
        share = room // (len(lengths) - index)
        if length > share:
            return max(share, 0)
        room -= length
    return max(lengths)
