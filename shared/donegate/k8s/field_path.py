"""A value inside an object, with its path, so that a finding can name the field."""

from collections.abc import Iterator
from typing import Any

from donegate.core.objects import Obj


class FieldPath:
    """A value and its path. A missing or mistyped field reads as empty, since some kinds have no schema."""

    __slots__ = ("path", "value")

    def __init__(self, value: Any, path: str = "") -> None:
        self.value = value
        self.path = path

    def __getitem__(self, key: str) -> FieldPath:
        return FieldPath(self.mapping.get(key), f"{self.path}.{key}" if self.path else key)

    def __iter__(self) -> Iterator[FieldPath]:
        for index, item in enumerate(self.value if isinstance(self.value, list) else ()):
            yield FieldPath(item, f"{self.path}[{index}]")

    def __bool__(self) -> bool:
        return bool(self.value)

    def at(self, dotted: str) -> FieldPath:
        cursor = self
        for key in dotted.split("."):
            cursor = cursor[key]
        return cursor

    def entries(self) -> Iterator[tuple[str, FieldPath]]:
        return ((key, self[key]) for key in self.mapping)

    @property
    def mapping(self) -> Obj:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def text(self) -> str:
        return str(self.value) if isinstance(self.value, str | int | float) else ""

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self]
