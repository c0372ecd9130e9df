"""Creates clients' consumers for them, so that only pull consumers are made.

A push consumer delivers to any subject of the streams' own account, and no permission can tell the two apart.
"""

import json
import re
from typing import Any

from donegate.bus.connection import Bus

GATE = "donegate.consumer"
_PULL_ONLY = {"code": 400, "err_code": 10003, "description": "donegate allows only pull consumers"}


async def answer(bus: Bus, subject: str, payload: bytes) -> dict[str, Any]:
    """Takes, and answers with, what JetStream's own API does."""
    try:
        request = json.loads(payload)
    except ValueError, RecursionError:
        request = None
    if not (_is_plain(request) and _is_plain(request.get("config"))) or request["config"].get(
        "deliver_subject"
    ):
        return {"error": _PULL_ONLY}
    operation = f"{bus.api}.CONSUMER{subject.removeprefix(GATE)}"
    # Written anew, so that the server reads just what we did, also where a key came twice.
    reply: dict[str, Any] = json.loads((await bus.ask(operation, json.dumps(request).encode())).data)
    return reply


def _is_plain(value: Any) -> bool:
    """The server would take Deliver_Subject for deliver_subject."""
    return isinstance(value, dict) and all(re.fullmatch(r"[a-z_]+", key) for key in value)
