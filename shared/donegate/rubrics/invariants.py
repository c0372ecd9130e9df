"""Checks a call's arguments against invariants. They need no model, and can give KILL but never PASS."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from pydantic import Field

from donegate.core.objects import MASK, Data
from donegate.rubrics.rows import AuditRow

JsonType = Literal["object", "array", "string", "number", "boolean"]
Format = Literal["date", "date-time", "uuid", "email", "url", "non-empty"]

EACH = "*"
# Whole and fractional numbers are one type: a price may be 3 in one call and 3.5 in the next.
TYPES: dict[type, JsonType] = {
    dict: "object",
    list: "array",
    tuple: "array",
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
}
# The most specific first.
FORMATS: dict[Format, re.Pattern[str]] = {
    "date": re.compile(r"\d{4}-\d\d-\d\d\Z"),
    "date-time": re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d"),
    "uuid": re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z", re.I),
    "email": re.compile(r"[^@\s]+@[^@\s]+\Z"),
    "url": re.compile(r"[a-z][a-z0-9+.-]*://\S", re.I),
    "non-empty": re.compile(r"\s*\S"),
}


class Invariant(Data):
    path: tuple[str, ...] = Field(max_length=16, description="Keys below `arguments`; * is each item")
    required: bool = Field(False, description="Present and not null, wherever its parent is")
    types: tuple[JsonType, ...] = Field((), description="Any type, if empty")
    format: Format | None = None
    tool: str | None = Field(None, description="Only for calls of this tool")
    given: tuple[str, ...] = Field((), description="Only for calls with one of these arguments")
    support: int = Field(0, description="How many successful calls support it")

    @property
    def key(self) -> tuple[object, ...]:
        return self.tool, self.given, self.path

    def implies(self, other: Invariant) -> bool:
        return (
            self.required >= other.required
            and (not other.types or (bool(self.types) and set(self.types) <= set(other.types)))
            and (other.format in (None, self.format) or (other.format == "non-empty" and bool(self.format)))
        )

    def __str__(self) -> str:
        parts = ["required" if self.required else "", " or ".join(self.types), self.format]
        scope = f" (tool {self.tool})" if self.tool else ""
        scope += f" (given {' or '.join(self.given)})" if self.given else ""
        return f"{_format_path(self.path)}: {', '.join(filter(None, parts))}{scope}"


def violations(invariants: Iterable[Invariant], row: AuditRow) -> list[str]:
    """Return a message for each broken rule. It never quotes a value, which may be secret."""
    # A call without arguments is logged as null by some agents and as {} by others.
    arguments = {} if row.arguments is None else row.arguments
    found = (_first_violation(rule, arguments) for rule in invariants if applies(rule, row))
    return list(dict.fromkeys(filter(None, found)))


def applies(rule: Invariant, row: AuditRow) -> bool:
    if rule.tool not in (None, row.tool):
        return False
    if not rule.given:
        return True
    return isinstance(row.arguments, dict) and any(row.arguments.get(key) is not None for key in rule.given)


def _first_violation(rule: Invariant, arguments: Any) -> str | None:
    for value in _values_at(arguments, rule.path):
        if violation := _violation(rule, value):
            return f"{_format_path(rule.path)} {violation}"
    return None


def _violation(rule: Invariant, value: Any) -> str | None:
    if value is None:
        return "is missing" if rule.required else None
    if value == MASK:
        return None
    if rule.types and (found := TYPES.get(type(value))) not in rule.types:
        return f"has the type {found}, not {' or '.join(rule.types)}"
    if rule.format and isinstance(value, str) and MASK not in value and not FORMATS[rule.format].match(value):
        return "is empty" if rule.format == "non-empty" else f"does not have the format {rule.format}"
    return None


def _values_at(value: Any, path: tuple[str, ...]) -> Iterator[Any]:
    """Yield the values at a path: None if the last key is missing, and nothing if a parent is."""
    if not path:
        yield value
    elif path[0] == EACH:
        for item in value if isinstance(value, list | tuple) else ():
            yield from _values_at(item, path[1:])
    elif isinstance(value, dict):
        yield from _values_at(value.get(path[0]), path[1:])


def _format_path(path: tuple[str, ...]) -> str:
    return "arguments" + "".join("[*]" if step == EACH else f".{step}" for step in path)
