"""Samples evenly from a stream of unknown length, in bounded memory."""

from collections.abc import Sequence

_SLOTS = 24


class EvenSample[T]:
    """Keeps the first item of each interval, and doubles the interval when there are too many."""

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
    """Pick `count` evenly spaced items, including the first and the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(step * (len(items) - 1) / max(count - 1, 1))] for step in range(count)]
