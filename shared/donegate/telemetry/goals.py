"""Logs and counts each event that is appended."""

import logging

from donegate import telemetry
from donegate.goal import events as e
from donegate.goal.state import Goal

log = logging.getLogger(__name__)

_RESULTS = {e.GoalComplete: "pass", e.DeficiencyReported: "fail", e.VerdictDeferred: "unknown"}


def record_append(before: Goal | None, event: e.Event, goal: Goal) -> None:
    traceparent = telemetry.traceparent() or goal.opened.trace
    log.info(event.type, extra={"goal_id": goal.id, "traceparent": traceparent})
    if before is None or before.status != goal.status:
        telemetry.measure("goals", 1, {"status": goal.status})
    result = _RESULTS.get(type(event))
    if result and before and before.grading.staged:
        seconds = (event.at - before.grading.staged.at).total_seconds()
        telemetry.measure("attempts", 1, {"result": result})
        telemetry.measure("verdict", seconds, {"result": result})
