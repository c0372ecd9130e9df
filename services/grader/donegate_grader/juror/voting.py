"""Asks a juror's model about a ballot, and publishes its votes."""

import asyncio
import time
from functools import partial
from typing import Any

from donegate.bus.connection import Bus
from donegate.criteria.outcomes import Vote
from donegate.errors import DonegateError
from donegate.goal.usage import Usage
from donegate.jury.ballot import Ballot, StoredVote, VoteRequest, vote_subject
from donegate.llm.errors import ContextFull, InvalidReply
from donegate.llm.model import Model
from donegate_grader.juror.reply import JurorReply, Opinion, adjust_for_truncation, violations

_MIN_EVIDENCE_SIZE = 4000


async def vote(bus: Bus, name: str, model: Model, ballot: Ballot) -> None:
    if time.time() > ballot.expires:
        return
    votes = await _decide(name, model, ballot.matter)
    await asyncio.gather(
        *(
            bus.store(vote_subject(name, ballot.ids[id]), one.model_dump_json().encode())
            for id, one in votes.items()
        )
    )


async def _decide(name: str, model: Model, request: VoteRequest) -> dict[str, StoredVote]:
    """Returns a vote on each criterion. A failure is a vote too, so the next juror is asked at once."""
    started = time.monotonic()
    votes: dict[str, dict[str, Any]]
    try:
        opinions, usages = await _opinions(model, request)
        votes = {one.id: one.model_dump(include={"vote", "reasons", "confidence"}) for one in opinions}
    except DonegateError as error:
        result, usages = ("INVALID", error.usages) if isinstance(error, InvalidReply) else ("SILENT", ())
        votes = {id: {"vote": result, "reasons": error.message} for id in request.criteria}
    signed = partial(Vote, juror=name, model=model.name, seconds=round(time.monotonic() - started, 3))
    return {
        id: StoredVote(vote=signed(**fields), usages=() if index else usages)
        for index, (id, fields) in enumerate(votes.items())
    }


async def _opinions(model: Model, request: VoteRequest) -> tuple[list[Opinion], tuple[Usage, ...]]:
    try:
        reply, usages = await model.ask(
            request.messages(), JurorReply, partial(violations, request=request), corrections=1
        )
    except ContextFull:
        if request.evidence.size < _MIN_EVIDENCE_SIZE:
            raise
        shortened = request.evidence.within(request.evidence.size // 2)
        return await _opinions(model, request.model_copy(update={"evidence": shortened}))
    return [adjust_for_truncation(opinion, request) for opinion in reply.votes], usages
