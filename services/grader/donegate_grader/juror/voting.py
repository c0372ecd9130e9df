"""Asks a juror's model about a ballot, and publishes its votes."""

import asyncio
import time

from donegate.bus.connection import Bus
from donegate.jury.ballot import Ballot, vote_subject
from donegate.jury.juror import decide
from donegate.llm.model import Model


async def vote(bus: Bus, name: str, model: Model, ballot: Ballot) -> None:
    if time.time() > ballot.expires:
        return
    votes = await decide(name, model, ballot.matter)
    # Without defaults, a grader of an earlier release can still read a jury's vote.
    await asyncio.gather(
        *(
            bus.store(vote_subject(name, ballot.ids[id]), one.model_dump_json(exclude_defaults=True).encode())
            for id, one in votes.items()
        )
    )
