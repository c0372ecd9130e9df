"""Work with no goal: every write is offered as a diff, and nothing is ever called verified."""

from donegate.goal.events import AgentReplied
from donegate_worker import offers
from donegate_worker.agent.runs import talk
from donegate_worker.context import WorkerContext
from donegate_worker.lease import WorkerLease
from donegate_worker.work import stopped


async def answer(context: WorkerContext, claim: WorkerLease) -> None:
    heard = len(claim.goal.work.inputs)
    ending = await talk(context, claim)
    if ending.name == "offer":
        await offers.offer(context, claim, "chat", ending.value)
    elif ending.name == "reply":
        await claim.report(AgentReplied(heard=heard, text=ending.detail))
    else:
        await claim.block("limit", stopped(ending))
