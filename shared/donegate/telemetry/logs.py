"""Log lines: JSON with goal and trace ids, or plain at a terminal. Every one is masked."""

import json
import logging
import sys
from datetime import UTC, datetime

from donegate import telemetry
from donegate.core.masking import mask_text


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message, moment = mask_text(super().format(record)), datetime.fromtimestamp(record.created, UTC)
        goal_id = getattr(record, "goal_id", None) or telemetry.current_goal.get()
        if not self._as_json:
            return " ".join(filter(None, [f"{moment.astimezone():%H:%M:%S}", goal_id, message]))
        line = {
            "time": moment.isoformat(),
            "level": record.levelname,
            "logger": record.name,
            "message": message,
        }
        ids = (getattr(record, "traceparent", None) or telemetry.traceparent() or "").split("-")[1:3]
        return json.dumps(
            line
            | ({"goal_id": goal_id} if goal_id else {})
            | dict(zip(("trace_id", "span_id"), ids, strict=False))
        )


def configure(level: str, *, as_json: bool) -> None:
    """`level` is for our own loggers. Libraries say only what is wrong."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Lines(as_json))
    logging.basicConfig(level=max(logging.WARNING, logging.getLevelNamesMapping()[level]), handlers=[handler])
    for package in ("", "_planner", "_worker", "_grader", "_rubric_gen", "_web", "_slack"):
        logging.getLogger(f"donegate{package}").setLevel(level)
