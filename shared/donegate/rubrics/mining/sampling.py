"""A bounded sample that stays evenly spread over a stream whose length is not known."""

from collections.abc import Sequence

_SLOTS = 24


class EvenSample[T]:
    """Keeps the first item of each stretch. When there are too many, stretches become twice as long."""

    def __init__(self) -> None:
        self._width = 1
        self._kept: dict[int, T] = {}

    def add(self, position: int, item: T) -> None:
        self._kept.setdefault(position // self._width, item)
        while len(self._kept) > _SLOTS:
            self._width *= 2
            self._kept = {slot // 2: kept for slot, kept in sorted(self._kept.items(), reverse=True)}

    def items(self) -> list[T]:
        return [self._kept[slot] for slot in sorted(self._kept)]


def evenly[T](items: Sequence[T], count: int) -> list[T]:
    """With the first and the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(step * (len(items) - 1) / max(count - 1, 1))] for step in range(count)]
