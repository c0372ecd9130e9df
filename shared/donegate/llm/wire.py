"""Prepares messages for a provider and normalizes its replies. Both use OpenAI's chat format."""

import json
import re
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from donegate.core.masking.text import mask_text
from donegate.core.objects import Obj
from donegate.llm.schema import compact_json

Message = dict[str, Any]

# Providers that reason before a tool call want that reasoning back, with its signature.
_REASONING = ("thinking_blocks", "reasoning_items")


def outgoing(messages: Sequence[Message], *, cache_marks: bool) -> list[Message]:
    """Return masked copies of the messages. This is a second pass, in case a caller missed a secret."""
    sent = [_masked(message) for message in messages]
    if cache_marks:
        # Anthropic caches only up to a mark, and charges extra for it: mark the end of a tool run alone.
        marked = [sent[0]] if sent[0]["role"] == "system" else []
        for message in marked + ([sent[-1]] if sent[-1]["role"] == "tool" else []):
            message["cache_control"] = {"type": "ephemeral"}
    return sent


def _masked(message: Message) -> Message:
    copy = message | {"content": _masked_value(message.get("content"))}
    if calls := message.get("tool_calls"):
        copy["tool_calls"] = [call | {"function": _masked_function(call["function"])} for call in calls]
    return copy


def _masked_function(function: Obj) -> Obj:
    """Mask a call's parsed arguments. Masking the JSON text could break it, which providers reject."""
    try:
        arguments = json.loads(function["arguments"])
    except ValueError, RecursionError:
        arguments = {}
    return {
        "name": re.sub(r"[^\w-]", "_", function["name"], flags=re.ASCII)[:64] or "_",
        "arguments": compact_json(_masked_value(arguments) if isinstance(arguments, dict) else {}),
    }


def _masked_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked_value(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_masked_value(child) for child in value]
    return mask_text(value) if isinstance(value, str) else value


def incoming(reply: Obj) -> Message:
    message = {"role": "assistant", "content": reply.get("content") or None}
    message |= {key: reply[key] for key in _REASONING if reply.get(key)}
    calls: dict[str, Obj] = {}
    for call in reply.get("tool_calls") or ():
        # Small servers leave ids out or repeat them, and each result must name its own call.
        call_id = call["id"] if call.get("id") and call["id"] not in calls else f"call_{uuid4().hex[:12]}"
        function = call.get("function", {})
        calls[call_id] = {
            "id": call_id,
            "type": "function",
            "function": {"name": function.get("name") or "", "arguments": function.get("arguments") or "{}"},
        }
    return message | ({"tool_calls": list(calls.values())} if calls else {})
