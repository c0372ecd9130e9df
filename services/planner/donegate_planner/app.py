"""The planner: takes people's commands, answers their queries, and drafts each revision."""

from functools import partial

from pydantic import BaseModel

from donegate.bus import client_consumers, layout
from donegate.bus.goal_runner import GoalRunner
from donegate.bus.service import Service
from donegate.cluster.helm.program import Binary
from donegate.core import clock
from donegate.goal import pending
from donegate.goal.assignment import RECHECK, Assignment
from donegate.goal.queries import Setup
from donegate.goal.state import Goal
from donegate.settings import Settings
from donegate_planner import leases, storage
from donegate_planner.api import queries, targets
from donegate_planner.api.commands import Commands
from donegate_planner.api.index import GoalIndex
from donegate_planner.context import PlannerContext
from donegate_planner.planning import drafting


def register(service: Service, settings: Settings, helm: Binary, assignment: Assignment) -> None:
    context = PlannerContext(service.bus, settings, helm, assignment)
    service.resources.push_async_callback(context.close)
    commands, index = Commands(context), GoalIndex(context.goals)
    GoalRunner(service, context.goals, layout.PLANNER, _owed, partial(_perform, context))
    # A queued task would be bound to whichever context the passing command has.
    if not assignment.temporary:
        service.consume(layout.INTAKE, commands.take_task)
    service.answer(f"{layout.COMMAND}.*", commands.answer)
    service.answer(f"{layout.QUERY}.*", partial(_answer_query, context, index))
    service.answer(f"{client_consumers.GATE}.>", partial(client_consumers.answer, service.bus))
    if settings.retention:
        service.background(partial(storage.sweep_for_ever, context, index))


def _owed(goal: Goal) -> pending.PendingWork | None:
    if duty := pending.for_planner(goal):
        return duty
    return pending.PendingWork("watch_lease") if goal.lease and goal.is_busy else None


async def _perform(context: PlannerContext, goal: Goal, duty: pending.PendingWork) -> float | None:
    if not context.assignment.includes(goal, clock.now()):
        await leases.pause_if_expired(context.goals, goal, context.assignment)
        return RECHECK
    if duty.name == "watch_lease":
        return RECHECK
    await drafting.perform(context, goal, duty)
    return None


async def _answer_query(context: PlannerContext, index: GoalIndex, subject: str, payload: bytes) -> BaseModel:
    answer = await queries.answer(context, index, subject, payload)
    if not isinstance(answer, Setup):
        return answer
    user = (await targets.of_stack(context)).user if answer.cluster else None
    return answer.model_copy(update={"user": user, "temporary": context.assignment.temporary})
