"""Makes invalid copies of good calls, to test that invariants reject them."""

from collections.abc import Iterable, Iterator
from typing import Any

from donegate.rubrics.rows import AuditRow


def damaged_arguments(row: AuditRow, names: Iterable[str]) -> Iterator[AuditRow]:
    """For each named argument, yield a copy without it and a copy where it has another type."""
    if not isinstance(row.arguments, dict):
        if row.arguments is not None:
            yield row.model_copy(update={"arguments": _retyped(row.arguments)})
        return
    for name in sorted(row.arguments.keys() & set(names)):
        others = {key: value for key, value in row.arguments.items() if key != name}
        yield row.model_copy(update={"arguments": others})
        yield row.model_copy(update={"arguments": others | {name: _retyped(row.arguments[name])}})


def _retyped(value: Any) -> Any:
    return {"value": value} if isinstance(value, list) else [value]
