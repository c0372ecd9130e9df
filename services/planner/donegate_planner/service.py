"""The planner: takes people's commands, answers their queries, and drafts each revision."""

from functools import partial

from pydantic import BaseModel

from donegate import clock
from donegate.bus import gate, layout
from donegate.bus.goal_runner import GoalRunner
from donegate.bus.service import Service
from donegate.cluster.helm.program import Binary
from donegate.goal import duties
from donegate.goal.assignment import RECHECK, Assignment
from donegate.goal.queries import Setup
from donegate.goal.state import Goal
from donegate.settings import Settings
from donegate_planner import drafting, leases, queries, storage, targets
from donegate_planner.commands import Commands
from donegate_planner.desk import Desk
from donegate_planner.index import Index


def register(service: Service, settings: Settings, helm: Binary, assignment: Assignment) -> None:
    desk = Desk(service.bus, settings, helm, assignment)
    service.resources.push_async_callback(desk.close)
    commands, index = Commands(desk), Index(desk.goals)
    GoalRunner(service, desk.goals, layout.PLANNER, _owed, partial(_perform, desk))
    # A queued task would be bound to whichever context the passing command has.
    if not assignment.temporary:
        service.consume(layout.INTAKE, commands.take_task)
    service.answer(f"{layout.COMMAND}.*", commands.answer)
    service.answer(f"{layout.QUERY}.*", partial(_answer_query, desk, index))
    service.answer(f"{gate.GATE}.>", partial(gate.answer, service.bus))
    if settings.retention:
        service.background(partial(storage.sweep_for_ever, desk, index))


def _owed(goal: Goal) -> duties.Duty | None:
    if duty := duties.of_planner(goal):
        return duty
    return duties.Duty("watch_lease") if goal.lease and goal.is_busy else None


async def _perform(desk: Desk, goal: Goal, duty: duties.Duty) -> float | None:
    if not desk.assignment.includes(goal, clock.now()):
        await leases.pause_if_expired(desk.goals, goal, desk.assignment)
        return RECHECK
    if duty.name == "watch_lease":
        return RECHECK
    await drafting.perform(desk, goal, duty)
    return None


async def _answer_query(desk: Desk, index: Index, subject: str, payload: bytes) -> BaseModel:
    answer = await queries.answer(desk, index, subject, payload)
    if not isinstance(answer, Setup):
        return answer
    user = (await targets.of_stack(desk)).user if answer.cluster else None
    return answer.model_copy(update={"user": user, "temporary": desk.assignment.temporary})
