"""Compares wanted fields with a live object, allowing for the API server's normalization."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from donegate.checks.results import shorten
from donegate.core.objects import MASK, Obj
from donegate.k8s import normalize
from donegate.k8s.fields import group
from donegate.k8s.normalize import Path


class Difference(NamedTuple):
    path: Path
    wanted: Any
    found: Any


@dataclass
class Comparison:
    kind: str
    built_in: bool
    masked: list[Path] = field(default_factory=list)
    uncomparable: list[Path] = field(default_factory=list)

    @classmethod
    def of(cls, obj: Obj) -> Self:
        return cls(obj["kind"], normalize.is_built_in(group(obj)))

    def differences(self, fields: Obj, obj: Obj) -> list[Difference]:
        return list(self.compare((), normalize.as_stored(self.kind, fields), obj))

    def fits(self, path: Path, wanted: Any, live: Any) -> bool:
        return not any(self.compare(path, wanted, live))

    def compare(self, path: Path, wanted: Any, live: Any) -> Iterator[Difference]:
        if wanted is None:
            if live not in (None, {}, []):
                yield Difference(path, None, live)
        elif live is None:
            if not (self.built_in and normalize.is_omitted(path, wanted)):
                yield Difference(path, wanted, None)
        elif isinstance(wanted, dict) and isinstance(live, dict):
            yield from self.mappings(path, wanted, live)
        elif isinstance(wanted, list) and isinstance(live, list):
            yield from self.lists(path, wanted, live)
        elif not self.same(path, wanted, live):
            yield Difference(path, wanted, live)

    def mappings(self, path: Path, wanted: Obj, live: Obj) -> Iterator[Difference]:
        for key, value in wanted.items():
            yield from self.compare((*path, key), value, live.get(key))
        for key in normalize.must_not_be_extra(self.kind, path, live):
            if key not in wanted:
                yield Difference((*path, key), None, live[key])

    def lists(self, path: Path, wanted: list[Any], live: list[Any]) -> Iterator[Difference]:
        if not wanted:
            if live and not normalize.is_filled_in(self.kind, path):
                yield Difference(path, wanted, live)
        elif keys := normalize.merge_keys(self.kind, path, wanted):
            yield from self.by_key(path, keys, wanted, live)
        elif normalize.is_added_to(path):
            for item in wanted:
                if all(any(self.compare((*path, "[]"), item, other)) for other in live):
                    yield Difference(path, item, live)
        elif len(wanted) != len(live):
            # A list such as args is one value: an extra element makes it another.
            yield Difference(path, wanted, live)
        else:
            for index, (item, other) in enumerate(zip(wanted, live, strict=True)):
                yield from self.compare((*path, f"[{index}]"), item, other)

    def by_key(self, path: Path, keys: Path, wanted: list[Obj], live: list[Any]) -> Iterator[Difference]:
        """Compares list entries by key. If a key repeats, as an env variable may, the last entry counts."""
        entries = {normalize.identity(item, keys): item for item in live if isinstance(item, dict)}
        for identity, item in {normalize.identity(item, keys): item for item in wanted}.items():
            step = (*path, f"[{identity[0]}]")
            if identity in entries:
                yield from self.compare(step, item, entries[identity])
            else:
                yield Difference(step, item, None)

    def same(self, path: Path, wanted: Any, live: Any) -> bool:
        if MASK in str(live) and MASK not in str(wanted):
            self.uncomparable.append(path)
        if wanted == MASK or live == MASK:
            self.masked.append(path)
            return bool(live != "")
        if isinstance(wanted, str) and isinstance(live, str) and (MASK in wanted or MASK in live):
            self.masked.append(path)
            return _fits(wanted, live) or _fits(live, wanted)
        if wanted == live:
            return isinstance(wanted, bool) == isinstance(live, bool)
        return normalize.is_equivalent(path, wanted, live, self.built_in)


def _fits(masked: str, text: str) -> bool:
    """Returns whether `text` could be the original of `masked`. The unmasked parts must be equal."""
    first, *rest = masked.split(MASK)
    if not rest or not text.startswith(first) or not text.endswith(rest[-1]):
        return False
    position, end, before = len(first), len(text) - len(rest[-1]), first
    for part in rest[:-1]:
        found = text.find(part, position, end)
        if found < 0 or not _could_be_one_value(before, text[position:found]):
            return False
        position, before = found + len(part), part
    return position <= end and _could_be_one_value(before, text[position:end])


def _could_be_one_value(before: str, hidden: str) -> bool:
    """Returns whether `hidden` could be one masked value. Only a key or certificate may span lines."""
    return "\n" not in hidden or before.rpartition("\n")[2] == "" or before.endswith(("-----", '"""'))


def dotted(path: Path) -> str:
    return "".join(step if step.startswith("[") else f".{step}" for step in path).removeprefix(".")


def as_json(value: Any) -> str:
    return "unset" if value is None else shorten(json.dumps(value, ensure_ascii=False))
