"""The planner's duty: answer what people have asked for with the next revision, an answer or a question."""

from donegate.cluster.masking import mask_text
from donegate.errors import BadInput
from donegate.goal import events as e
from donegate.goal.duties import Duty
from donegate.goal.state import Goal
from donegate.goal.usage import Usage, merged
from donegate.models.loop import Exit
from donegate_planner.author import Author, Draft
from donegate_planner.brief import gather
from donegate_planner.criteria import unproven
from donegate_planner.desk import Desk
from donegate_planner.revision import Revision


async def perform(desk: Desk, goal: Goal, _: Duty) -> None:
    await desk.link.require(goal.opened.cluster)
    await desk.goals.report(goal.id, await _response(desk, goal))


async def _response(desk: Desk, goal: Goal) -> e.Event:
    brief = await gather(desk, goal)
    sentences = unproven(goal.latest, brief)
    # With a rubric of their own, the person has done the model's job.
    has_words = bool(brief.words) and not (brief.criteria and not goal.latest)
    draft: Draft | None = None
    usage: tuple[Usage, ...] = ()
    if desk.model and (sentences or has_words):
        ending = await Author(desk, desk.model, goal, brief, sentences).run()
        if ending.name != "proposed":
            return _without_proposal(goal, ending)
        draft, usage = ending.value, ending.usages
    elif has_words:
        brief.notes.append("No model is set (DONEGATE_MODEL), so your words were recorded but not acted on.")
    try:
        proposal = await Revision(desk, goal, brief, draft).proposal()
    except BadInput as error:
        return e.GoalBlocked(code="bad_input", reason=error.message, epoch=goal.epoch, usage=usage)
    return proposal.model_copy(update={"usage": merged(usage + proposal.usage)})


def _without_proposal(goal: Goal, ending: Exit) -> e.Event:
    if ending.name == "answered":
        return e.GoalAnswered(answers=goal.requests_made, answer=ending.value, usage=ending.usages)
    if ending.name == "asked":
        return e.GoalBlocked(code="question", reason=ending.value, epoch=goal.epoch, usage=ending.usages)
    why = "it would not use its tools, and said" if ending.name == "reply" else ending.name
    reason = f"The planner made no proposal ({why}): {mask_text(ending.detail)[:2000]}"
    return e.GoalBlocked(code="limit", reason=reason, epoch=goal.epoch, usage=ending.usages)
