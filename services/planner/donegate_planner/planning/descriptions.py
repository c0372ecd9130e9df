"""A revision in words: its objective and plan for people, and its instructions for the agent."""

from donegate.core.text import listed
from donegate.goal.state import Goal
from donegate.goal.work_order import WorkOrder
from donegate_planner.planning.agent import Draft
from donegate_planner.planning.request import PlanRequest, file_of


def objective(goal: Goal, brief: PlanRequest, draft: Draft | None, order: WorkOrder) -> str:
    if draft and brief.words:
        return draft.objective
    if goal.latest and (goal.latest.instructions or not brief.inputs_changed):
        return goal.latest.objective
    parts = [f"Apply {listed(list(dict.fromkeys(map(file_of, order.manifests))))}"] if order.manifests else []
    parts += [f"Install {order.chart.name} as {order.chart.release}"] if order.chart else []
    return (goal.opened.task or "; ".join(parts) or "Meet the rubric")[:300]


def plan(goal: Goal, brief: PlanRequest, draft: Draft | None) -> str:
    if draft and brief.words:
        return draft.plan
    return goal.latest.plan if goal.latest else ""


def instructions(goal: Goal, brief: PlanRequest, order: WorkOrder) -> str:
    """Empty where applying the files is the whole job."""
    earlier = [goal.latest.instructions] if goal.latest and goal.latest.instructions else []
    said = [text if who == "Task" else f"{who}: {text}" for who, text in brief.words]
    return "\n".join(earlier + said) or (
        "" if order.manifests or order.chart else "Make every criterion hold."
    )
