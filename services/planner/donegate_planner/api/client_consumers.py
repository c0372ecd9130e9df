"""Creates clients' consumers for them, so that only pull consumers are made.

A push consumer delivers to any subject of the streams' own account, and no permission can tell the two apart.
"""

import json
import re
from typing import Any

from donegate.bus.connection import Bus
from donegate.bus.layout import GATE
from donegate.bus.routing import Subject

_PULL_ONLY = {"code": 400, "err_code": 10003, "description": "donegate allows only pull consumers"}


async def answer(bus: Bus, subject: Subject, payload: bytes) -> dict[str, Any]:
    """Forwards a request to create a pull consumer. Request and reply are those of JetStream's API."""
    try:
        request = json.loads(payload)
    except ValueError, RecursionError:
        request = None
    config = request.get("config") if _has_lowercase_keys(request) else None
    if not _has_lowercase_keys(config) or request["config"].get("deliver_subject"):
        return {"error": _PULL_ONLY}
    operation = f"{bus.api}.CONSUMER{subject.removeprefix(GATE)}"
    # Serialized again, so that the server sees exactly what was checked, even if a key was repeated.
    reply: dict[str, Any] = json.loads((await bus.request_raw(operation, json.dumps(request).encode())).data)
    return reply


def _has_lowercase_keys(value: Any) -> bool:
    # The server ignores case, so it would read Deliver_Subject as deliver_subject.
    return isinstance(value, dict) and all(re.fullmatch(r"[a-z_]+", key) for key in value)
