"""The planner's duty: answer what people have asked for with the next revision, an answer or a question."""

from donegate.core.masking import mask_text
from donegate.errors import BadInput
from donegate.goal import events as e
from donegate.goal.pending import PendingWork
from donegate.goal.state import Goal
from donegate.goal.usage import Usage, merged
from donegate.llm.loop import Exit
from donegate_planner.context import PlannerContext
from donegate_planner.planning.agent import Draft, PlannerAgent
from donegate_planner.planning.criteria import unproven
from donegate_planner.planning.request import gather
from donegate_planner.planning.revision import RevisionBuilder


async def perform(context: PlannerContext, goal: Goal, _: PendingWork) -> None:
    await context.link.require(goal.opened.cluster)
    await context.goals.report(goal.id, await _response(context, goal))


async def _response(context: PlannerContext, goal: Goal) -> e.Event:
    brief = await gather(context, goal)
    sentences = unproven(goal.latest, brief)
    # With a rubric of their own, the person has done the model's job.
    has_words = bool(brief.words) and not (brief.criteria and not goal.latest)
    draft: Draft | None = None
    usage: tuple[Usage, ...] = ()
    if context.model and (sentences or has_words):
        ending = await PlannerAgent(context, context.model, goal, brief, sentences).run()
        if ending.name != "proposed":
            return _without_proposal(goal, ending)
        draft, usage = ending.value, ending.usages
    elif has_words:
        brief.notes.append("No model is set (DONEGATE_MODEL), so your words were recorded but not acted on.")
    try:
        proposal = await RevisionBuilder(context, goal, brief, draft).proposal()
    except BadInput as error:
        return e.GoalBlocked(code="bad_input", reason=error.message, epoch=goal.epoch, usage=usage)
    return proposal.model_copy(update={"usage": merged(usage + proposal.usage)})


def _without_proposal(goal: Goal, ending: Exit) -> e.Event:
    if ending.name == "answered":
        return e.GoalAnswered(answers=goal.planning.requests_made, answer=ending.value, usage=ending.usages)
    if ending.name == "asked":
        return e.GoalBlocked(code="question", reason=ending.value, epoch=goal.epoch, usage=ending.usages)
    why = "it would not use its tools, and said" if ending.name == "reply" else ending.name
    reason = f"The planner made no proposal ({why}): {mask_text(ending.detail)[:2000]}"
    return e.GoalBlocked(code="limit", reason=reason, epoch=goal.epoch, usage=ending.usages)
