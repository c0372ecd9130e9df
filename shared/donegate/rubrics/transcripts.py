"""Turns OpenAI-style chat transcripts into audit records: one for each tool call, with its result."""

from collections import deque
from typing import Any

from donegate.core.objects import Obj, dig
from donegate.rubrics.records import Records, UnreadableRecord

_MAX_WAITING = 1000


def unfold(records: Records, agent: str) -> Records:
    """Yield one record for each tool call of a transcript. Other records pass through unchanged."""
    bare_messages = _Conversation({"agent": agent})
    for number, (line, record) in enumerate(records, 1):
        if isinstance(record, list) and record and dig(record[0], "role"):
            record = {"messages": record}
        if not isinstance(record, dict) or "action" in record or "tool" in record:
            yield line, record
        elif isinstance(record.get("messages"), list):
            run = str(record.get("run", number))
            conversation = _Conversation({"agent": record.get("agent") or agent, "run": run})
            for message in record["messages"]:
                yield from conversation.add(line, message)
            yield from conversation.unanswered()
        elif "role" in record:
            yield from bare_messages.add(line, record)
        else:
            yield line, record
    yield from bare_messages.unanswered()


class _Conversation:
    def __init__(self, common: Obj) -> None:
        self._common = common
        # In order, not by id: some providers give every call the same id, or none.
        self._waiting: deque[tuple[int, Any]] = deque()

    def add(self, line: int, message: Any) -> Records:
        if not isinstance(message, dict):
            yield line, UnreadableRecord("a message is not a JSON object")
        elif message.get("role") in ("tool", "function"):
            yield self._answered(line, message)
        elif calls := _calls_in(message):
            yield from self.unanswered()
            if len(calls) > _MAX_WAITING:
                yield line, UnreadableRecord(f"a message makes more than {_MAX_WAITING} tool calls")
            else:
                self._waiting.extend((line, call) for call in calls)

    def unanswered(self) -> Records:
        while self._waiting:
            yield self._waiting.popleft()[0], UnreadableRecord("a tool call has no result")

    def _answered(self, line: int, message: Obj) -> tuple[int, Any]:
        for index, (asked, call) in enumerate(self._waiting):
            if message.get("tool_call_id") in (None, dig(call, "id")):
                del self._waiting[index]
                return asked, self._common | {
                    "tool": dig(call, "function", "name"),
                    "arguments": dig(call, "function", "arguments") or {},
                    "response": _text_of(message.get("content")),
                    "success": False if message.get("is_error") or message.get("status") == "error" else None,
                }
        return line, UnreadableRecord("a tool result answers no call")


def _calls_in(message: Obj) -> list[Any]:
    if isinstance(calls := message.get("tool_calls"), list) and calls:
        return calls
    return [{"function": call}] if (call := message.get("function_call")) else []


def _text_of(content: Any) -> Any:
    if isinstance(content, list) and content and all(isinstance(dig(part, "text"), str) for part in content):
        return "".join(part["text"] for part in content)
    return content
