"""The grader as a juror: it takes ballots and casts votes. It has no cluster and no goal log."""

import asyncio
import time
from functools import partial
from typing import Any

from donegate.bus.deliveries import Delivery
from donegate.bus.layout import juror_consumer
from donegate.bus.service import Service
from donegate.core.payloads import parse
from donegate.criteria.outcomes import Vote
from donegate.errors import BadInput, DonegateError
from donegate.goal.usage import Usage
from donegate.jury.ballot import Ballot, StoredVote, VoteRequest, vote_subject
from donegate.jury.reply import JurorReply, Opinion, counted, violations
from donegate.llm.errors import ContextFull, InvalidReply
from donegate.llm.model import Model
from donegate.settings import Settings

_LEAST_EVIDENCE = 4000


def register(service: Service, name: str, model: str, settings: Settings) -> None:
    if not model:
        raise BadInput(f"the juror {name} has no model: give --model, or {name}=MODEL in DONEGATE_JURORS")
    # No fallback: two jurors that fell back to one model would be a majority of one opinion.
    juror = Model(f"juror:{name}", model, settings)

    async def on_ballot(delivery: Delivery) -> None:
        ballot = parse(Ballot, delivery.data)
        if time.time() > ballot.expires:
            return
        casts = await _deliberate(name, juror, ballot.matter)
        await asyncio.gather(
            *(
                service.bus.store(vote_subject(name, ballot.ids[id]), cast.model_dump_json().encode())
                for id, cast in casts.items()
            )
        )

    service.consume(juror_consumer(name), on_ballot, slots=settings.juror_slots)


async def _deliberate(name: str, model: Model, matter: VoteRequest) -> dict[str, StoredVote]:
    """A failure is cast as a vote too, so that the next juror is asked at once and people see why."""
    started = time.monotonic()
    votes: dict[str, dict[str, Any]]
    try:
        opinions, usages = await _opinions(model, matter)
        votes = {one.id: one.model_dump(include={"vote", "reasons", "confidence"}) for one in opinions}
    except DonegateError as error:
        word, usages = ("INVALID", error.usages) if isinstance(error, InvalidReply) else ("SILENT", ())
        votes = {id: {"vote": word, "reasons": error.message} for id in matter.criteria}
    signed = partial(Vote, juror=name, model=model.name, seconds=round(time.monotonic() - started, 3))
    return {
        id: StoredVote(vote=signed(**vote), usages=() if index else usages)
        for index, (id, vote) in enumerate(votes.items())
    }


async def _opinions(model: Model, matter: VoteRequest) -> tuple[list[Opinion], tuple[Usage, ...]]:
    try:
        reply, usages = await model.ask(
            matter.messages(), JurorReply, partial(violations, matter=matter), corrections=1
        )
    except ContextFull:
        if matter.evidence.size < _LEAST_EVIDENCE:
            raise
        less = matter.evidence.within(matter.evidence.size // 2)
        return await _opinions(model, matter.model_copy(update={"evidence": less}))
    return [counted(opinion, matter) for opinion in reply.votes], usages
