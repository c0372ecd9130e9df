"""Work with no goal: every write is offered as a diff, and nothing is ever called verified."""

from donegate.goal.events import AgentReplied
from donegate_worker import offers
from donegate_worker.agent.runs import talk
from donegate_worker.claim import Claim
from donegate_worker.work import stopped
from donegate_worker.workshop import Workshop


async def answer(shop: Workshop, claim: Claim) -> None:
    heard = len(claim.goal.inputs)
    ending = await talk(shop, claim)
    if ending.name == "offer":
        await offers.offer(shop, claim, "chat", ending.value)
    elif ending.name == "reply":
        await claim.report(AgentReplied(heard=heard, text=ending.detail))
    else:
        await claim.block("limit", stopped(ending))
