"""What a person should know about a criterion before relying on it."""

from collections.abc import Sequence

from donegate.criteria.criterion import Criterion
from donegate.goal.events import GoalProposed
from donegate.goal.usage import Usage
from donegate_planner.context import PlannerContext
from donegate_planner.planning.agent import Draft
from donegate_planner.planning.criteria import unproven
from donegate_planner.planning.request import PlanRequest


async def about(
    context: PlannerContext,
    criteria: Sequence[Criterion],
    base: GoalProposed | None,
    brief: PlanRequest,
    draft: Draft | None,
) -> tuple[dict[str, str], tuple[Usage, ...]]:
    doubts = {
        one.id: base.doubts[one.id]
        for one in criteria
        if base and one.id in base.doubts and one in base.criteria
    }
    usage: tuple[Usage, ...] = ()
    if draft and context.model:
        drafted = {one.id for one in draft.criteria}
        reviewed, usage = await context.jury.review_checks(
            [one for one in criteria if one.id in drafted], context.model.name
        )
        doubts |= reviewed
    else:
        doubts |= {
            one.id: "the sentence has changed, but not its check"
            for one in unproven(base, brief)
            if one.check
        }
    if not context.jury.names:
        no_jury = "it has no check, and there is no jury (DONEGATE_JURORS)"
        doubts |= {one.id: no_jury for one in criteria if not one.check}
    return doubts, usage
