"""Responds to what people have asked for, with the next revision, an answer or a question."""

from donegate.core.masking.text import mask_text
from donegate.errors import BadInput
from donegate.goal import events as e
from donegate.goal.state import Goal
from donegate.goal.usage import Usage, merged
from donegate.llm.loop import Exit
from donegate_planner.context import PlannerContext
from donegate_planner.planning.agent import Draft, PlannerAgent
from donegate_planner.planning.criteria import needing_checks
from donegate_planner.planning.request import gather
from donegate_planner.planning.revision import RevisionBuilder


async def perform(context: PlannerContext, goal: Goal) -> None:
    await context.connection.require(goal.opened.cluster)
    await context.goals.report(goal.id, await _response(context, goal))


async def _response(context: PlannerContext, goal: Goal) -> e.Event:
    request = await gather(context, goal)
    edited = needing_checks(goal.latest, request)
    # A task that comes with its own rubric needs no draft.
    needs_draft = request.has_text and not (request.criteria and not goal.latest)
    draft: Draft | None = None
    usage: tuple[Usage, ...] = ()
    if context.model and (edited or needs_draft):
        result = await PlannerAgent(context, context.model, goal, request, edited).run()
        if result.name != "proposed":
            return _without_proposal(goal, result)
        draft, usage = result.value, result.usages
    elif needs_draft:
        request.notes.append(
            "No model is set (DONEGATE_MODEL), so your words were recorded but not acted on."
        )
    try:
        proposal = await RevisionBuilder(context, goal, request, draft).proposal()
    except BadInput as error:
        return e.GoalBlocked(code="bad_input", reason=error.message, epoch=goal.epoch, usage=usage)
    return proposal.model_copy(update={"usage": merged(usage + proposal.usage)})


def _without_proposal(goal: Goal, result: Exit) -> e.Event:
    if result.name == "answered":
        return e.GoalAnswered(answers=goal.planning.requests_made, answer=result.value, usage=result.usages)
    if result.name == "asked":
        return e.GoalBlocked(code="question", reason=result.value, epoch=goal.epoch, usage=result.usages)
    why = "it replied without calling a tool" if result.name == "reply" else result.name
    reason = f"The planner made no proposal ({why}): {mask_text(result.detail)[:2000]}"
    return e.GoalBlocked(code="limit", reason=reason, epoch=goal.epoch, usage=result.usages)
