"""The worker: previews for the planner, and everything that writes to the cluster."""

from pydantic import BaseModel

from donegate.bus import layout
from donegate.bus.goal_runner import GoalRunner
from donegate.bus.service import Service
from donegate.cluster.helm.program import Binary
from donegate.core import clock
from donegate.goal import pending
from donegate.goal.assignment import RECHECK, Assignment
from donegate.goal.state import Goal
from donegate.settings import Settings
from donegate_worker import chat, offers, preview, undo, work
from donegate_worker.context import WorkerContext
from donegate_worker.lease import hold_lease, new_worker_name, wait_for_other

_DUTIES = {
    "work": work.attempt,
    "chat": chat.answer,
    "offer_undo": undo.offer_undo,
    "carry_out": offers.carry_out,
}


def register(service: Service, settings: Settings, helm: Binary, assignment: Assignment) -> None:
    context = WorkerContext(service.bus, settings, helm, assignment)
    service.resources.push_async_callback(context.close)
    name = new_worker_name()

    def owed(goal: Goal) -> pending.PendingWork | None:
        duty = pending.for_worker(goal)
        # The rest of a stopped run's last batch is written only if someone resumes or undoes the goal.
        if duty and duty.name == "resolve" and assignment.predates_us(goal):
            return None
        return duty

    async def perform(goal: Goal, duty: pending.PendingWork) -> float | None:
        finishing_a_batch = duty.name == "resolve" and goal.lease is not None
        if not (finishing_a_batch or assignment.includes(goal, clock.now())):
            return RECHECK
        if wait := wait_for_other(goal, name):
            return wait
        await context.link.require_target(goal.opened.target)
        async with hold_lease(context.goals, goal, name, settings.lease) as claim:
            await context.path(claim).resolve()
            if duty.name in _DUTIES and pending.for_worker(claim.goal) == duty:
                await _DUTIES[duty.name](context, claim)
        return None

    async def answer(subject: str, payload: bytes) -> BaseModel:
        if subject == layout.WORKER_TARGET:
            return await context.link.target()
        return await preview.answer(context, subject, payload)

    GoalRunner(service, context.goals, layout.WORKER, owed, perform)
    service.answer(f"{layout.PREVIEW}.*", answer)
