"""Lists the fields in which two versions of an object differ, with their unmasked values."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from donegate.core.objects import Obj
from donegate.k8s.clean import content_of


class FieldEdit(NamedTuple):
    """A step of `path` is a key, or [NAME] for a list's item. None stands for a missing value."""

    path: tuple[str, ...]
    old: Any
    new: Any


def edits_between(before: Obj | None, after: Obj | None) -> list[FieldEdit]:
    return list(_edits((), content_of(before), content_of(after)))


def value_at(value: Any, path: tuple[str, ...]) -> Any:
    for step in path:
        value = (_parts(value) or {}).get(step)
    return value


def dotted(path: tuple[str, ...]) -> str:
    return ".".join(path).replace(".[", "[")


def _edits(path: tuple[str, ...], old: Any, new: Any) -> Iterator[FieldEdit]:
    if old == new:
        return
    old_parts, new_parts = _parts(old), _parts(new)
    if old_parts is None or new_parts is None or old_parts == new_parts:
        yield FieldEdit(path, old, new)
        return
    for step in sorted(old_parts.keys() | new_parts.keys()):
        yield from _edits((*path, step), old_parts.get(step), new_parts.get(step))


def _parts(value: Any) -> dict[str, Any] | None:
    """A mapping's values, or a list's items if each has a name of its own."""
    if value is None:
        return {}
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and all(isinstance(item, dict) and "name" in item for item in value):
        named = {f"[{item['name']}]": item for item in value}
        return named if len(named) == len(value) else None
    return None
