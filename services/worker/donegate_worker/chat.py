"""Answers in a chat, which has no criteria: the person confirms each write, and nothing is verified."""

from donegate.goal.events import AgentReplied
from donegate_worker import offers
from donegate_worker.agent.runs import continue_chat
from donegate_worker.context import WorkerContext
from donegate_worker.lease import WorkerLease
from donegate_worker.work import stop_reason


async def answer(context: WorkerContext, claim: WorkerLease) -> None:
    heard = len(claim.goal.work.inputs)
    ending = await continue_chat(context, claim)
    if ending.name == "offer":
        await offers.offer(context, claim, "chat", ending.value)
    elif ending.name == "reply":
        await claim.report(AgentReplied(heard=heard, text=ending.detail))
    else:
        await claim.block("limit", stop_reason(ending))
