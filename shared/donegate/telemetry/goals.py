"""What is logged and counted when an event is appended."""

import logging

from donegate import telemetry
from donegate.goal import events as e
from donegate.goal.state import Goal

log = logging.getLogger(__name__)

_RESULTS = {e.GoalComplete: "pass", e.DeficiencyReported: "fail", e.VerdictDeferred: "unknown"}


def appended(before: Goal | None, event: e.Event, goal: Goal) -> None:
    log.info(
        event.type, extra={"goal_id": goal.id, "traceparent": telemetry.traceparent() or goal.opened.trace}
    )
    if before is None or before.status != goal.status:
        telemetry.measure("goals", 1, {"status": goal.status})
    if (result := _RESULTS.get(type(event))) and before and before.grading.staged:
        telemetry.measure("attempts", 1, {"result": result})
        telemetry.measure(
            "verdict", (event.at - before.grading.staged.at).total_seconds(), {"result": result}
        )
