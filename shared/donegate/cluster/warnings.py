"""Collects the Warning headers that the API server sends with its answers."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# RFC 7234: a code, an agent and a quoted text. A proxy may join several into one header.
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*+)"')
_MAX_WARNINGS = 10

_collected: ContextVar[list[str] | None] = ContextVar("api_warnings", default=None)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Yields a list that receives the warnings for the writes made inside. They are not masked."""
    warnings: list[str] = []
    token = _collected.set(warnings)
    try:
        yield warnings
    finally:
        _collected.reset(token)


def record_warnings(headers: Iterable[str]) -> None:
    if (warnings := _collected.get()) is not None:
        texts = (re.sub(r"\\(.)", r"\1", text) for header in headers for text in _WARNING.findall(header))
        warnings[:] = list(dict.fromkeys([*warnings, *texts]))[:_MAX_WARNINGS]
