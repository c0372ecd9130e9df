"""Masks and shortens audit rows for a model, and marks each cut."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from pydantic_core import to_json

from donegate.core.masking.files import mask_values
from donegate.core.masking.known import masking_scope
from donegate.rubrics.records import UnreadableRecord, parse_json
from donegate.rubrics.rows import AuditRow

MAX_BYTES = 3000
# Characters of a string, items of a list, and depth: each is tried until the value fits.
_CLIP_LIMITS = ((MAX_BYTES, 50, 12), (400, 5, 8), (120, 2, 6), (60, 1, 3), (30, 1, 1))


def masked(row: AuditRow) -> AuditRow:
    # Masked together, so that a secret found in the arguments is also hidden where the response repeats it.
    # The scope is new, so that earlier rows have no effect.
    with masking_scope():
        arguments, response = mask_values([row.arguments, _structured(row.response)])
    return row.model_copy(update={"arguments": arguments, "response": response})


def excerpt(row: AuditRow) -> AuditRow:
    """Mask a row and then shorten it. In the other order, half of a secret would not be recognised."""
    row = masked(row)
    return row.model_copy(
        update={"arguments": _short(row.arguments), "response": _short(row.response), "run": None}
    )


def common_response_fields(rows: Iterable[AuditRow]) -> tuple[str, ...]:
    responses = [_structured(row.response) for row in rows]
    if not responses or not all(isinstance(response, dict) for response in responses):
        return ()
    return tuple(sorted(key for key in set.intersection(*map(set, responses)) if len(key) <= 100)[:50])


def _structured(response: Any) -> Any:
    if isinstance(response, str) and response.startswith(("{", "[")):
        parsed = parse_json(response)
        return response if isinstance(parsed, UnreadableRecord) else parsed
    return response


def _short(value: Any) -> Any:
    if len(to_json(value)) <= MAX_BYTES:
        return value
    for limits in _CLIP_LIMITS:
        if len(to_json(clipped := _clipped(value, *limits))) <= MAX_BYTES + 100:
            return clipped
    return _clipped(to_json(value).decode(), MAX_BYTES // 4, 0, 0)


def _clipped(value: Any, characters: int, items: int, depth: int) -> Any:
    if isinstance(value, str) and len(value) > characters:
        return f"{value[:characters]}[{len(value) - characters} more characters not shown]"
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return "[not shown]"
    if isinstance(value, dict):
        return {key: _clipped(child, characters, items, depth - 1) for key, child in value.items()}
    rest = [f"[{len(value) - items} more items not shown]"] if len(value) > items else []
    return [_clipped(item, characters, items, depth - 1) for item in islice(value, items)] + rest
