"""The one message that follows a goal's progress."""

from collections.abc import Iterator

from donegate.goal.state import Goal
from donegate.goal.usage import total_cost
from donegate_slack import lines
from donegate_slack.blocks import Button, Line, clipped

_UNDO = Button("Undo", "undo")
_CLEAR = Button("Clear", "clear", question="The goal ends for good. What it has changed stays as it is.")
_STEPS = {"pending": "○", "in_progress": "◎", "completed": "✔"}
_RESTING = {
    "drafting": "Drafting a proposal",
    "proposed": "Waiting for an approver",
    "answered": "Answered. Nothing was changed.",
}


def standing(goal: Goal) -> str:
    if goal.offers.undo_requested or goal.offer:
        return "Undoing" if goal.offers.accepted else "Waiting for an undo to be confirmed"
    if goal.offers.undone:
        return "Undone"
    if goal.grading.regression:
        return "Complete, but it has since regressed"
    if goal.status == "blocked" and goal.blocker:
        return "Blocked: " + clipped(goal.blocker.reason.partition("\n")[0], 200)
    if goal.status != "active":
        return _RESTING.get(goal.status, goal.status.capitalize())
    if goal.work.via_git:
        return "Waiting for the change to come through Git"
    if goal.grading.staged:
        return f"Attempt {goal.work.attempts} is with the graders"
    return f"Working on attempt {goal.work.attempts + 1}"


def progress(goal: Goal) -> Iterator[Line]:
    yield Line(clipped(goal.objective, 300), "bold")
    yield Line(f"► {standing(goal)}")
    if goal.failures and goal.retry and goal.is_busy:
        yield Line(f"Trying again: {clipped(getattr(goal.retry, 'error', ''), 500)}", "italic")
    if goal.usage:
        cost = total_cost(goal.usage)
        tokens = sum(usage.tokens for usage in goal.usage)
        yield Line(f"{tokens:,} tokens, {'cost unknown' if cost is None else f'${cost:.4f}'}", "italic")
    if goal.work.checklist:
        yield Line("\nSteps", "bold")
        yield from (Line(f"{_STEPS[item.status]} {item.text}") for item in goal.work.checklist)
    if goal.approved and goal.grading.outcomes:
        passed = sum(outcome.outcome == "pass" for outcome in goal.grading.outcomes)
        yield Line(f"\nCriteria: {passed} of {len(goal.approved.criteria)} hold", "bold")
        yield from lines.outcomes(sentences(goal), goal.grading.outcomes, causes=False)


def sentences(goal: Goal) -> dict[str, str]:
    return {criterion.id: criterion.text for criterion in goal.approved.criteria} if goal.approved else {}


def controls(goal: Goal) -> list[Button]:
    if goal.ending:
        return undo(goal)
    hold = Button("Resume", "resume", style="primary") if goal.paused else Button("Pause", "pause")
    return [hold, *undo(goal), _CLEAR] if goal.approved or goal.paused else []


def undo(goal: Goal) -> list[Button]:
    return (
        [_UNDO]
        if goal.work.batches and not (goal.offers.undone or goal.offers.undo_requested or goal.offer)
        else []
    )
