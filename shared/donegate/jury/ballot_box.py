"""Sends one request's ballots to jurors, and collects their votes. Stored votes are reused."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from pydantic import ValidationError

from donegate.bus import stored
from donegate.bus.connection import Bus
from donegate.core.retry import Retry
from donegate.criteria.outcomes import Vote
from donegate.goal.usage import Usage
from donegate.jury.ballot import Ballot, StoredVote, VoteRequest, digest, vote_subject

# JetStream drops a repeated message id for this long, so a ballot must stay valid for repeated requests.
_DUPLICATE_WINDOW = 120
# Votes arrive live. The stream is polled only for those that were missed while reconnecting.
_POLL_INTERVAL = 10


class BallotBox:
    def __init__(self, bus: Bus, panel: Mapping[str, str], request: VoteRequest) -> None:
        self.votes: dict[str, dict[str, Vote]] = {id: {} for id in request.criteria}
        # By juror and criterion id.
        self.stored: dict[tuple[str, str], StoredVote] = {}
        self.usages: list[Usage] = []
        self._bus = bus
        self._request = request
        self._ids = {juror: request.ballot_ids(juror, model) for juror, model in panel.items()}
        self._voters = {
            vote_subject(juror, ballot_id): (juror, id)
            for juror, ids in self._ids.items()
            for id, ballot_id in ids.items()
        }
        self._read_up_to = dict.fromkeys(self._voters, 0)
        self._asked: set[str] = set()
        self._arrived = asyncio.Event()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Subscribes to votes, and then reads the stored ones, so that none is missed."""
        async with AsyncExitStack() as subscriptions:
            for subject in self._voters:
                await subscriptions.enter_async_context(self._bus.subscribed(subject, self._on_vote))
            await self.read_stored()
            yield

    async def ask(self, juror: str, criterion_ids: Sequence[str], timeout: float) -> None:
        ids = {id: self._ids[juror][id] for id in criterion_ids}
        subjects = [vote_subject(juror, ballot_id) for ballot_id in ids.values()]
        self._asked.update(subjects)
        request = self._request.model_copy(
            update={"criteria": {id: self._request.criteria[id] for id in ids}}
        )
        ballot = Ballot(matter=request, ids=ids, expires=time.time() + timeout + _DUPLICATE_WINDOW)
        # Another replica sends the same id, so the model is paid once. A failed vote changes the id.
        message_id = digest([(subject, self._read_up_to[subject]) for subject in subjects])
        # Without defaults, a juror of an earlier release can still read a jury's ballot.
        data = ballot.model_dump_json(exclude_defaults=True).encode()
        await self._bus.store(f"donegate.ballot.{juror}", data, {"Nats-Msg-Id": message_id})

    async def wait(self, seconds: float) -> None:
        """Waits for the next vote, for at most `seconds`."""
        try:
            await asyncio.wait_for(self._arrived.wait(), min(seconds, _POLL_INTERVAL))
        except TimeoutError:
            await self.read_stored()
        self._arrived.clear()

    async def read_stored(self) -> None:
        await asyncio.gather(*map(self._read, self._voters))

    async def _read(self, subject: str) -> None:
        juror, id = self._voters[subject]
        while juror not in self.votes[id]:
            message = await stored.first_after(self._bus, "VOTES", subject, self._read_up_to[subject])
            if message is None:
                return
            self._read_up_to[subject] = message.sequence
            self._record(subject, message.data)

    async def _on_vote(self, message: Any) -> None:
        """Waits until a live vote is stored. It counts only then, so that every replica sees the same."""
        before = self._read_up_to[message.subject]
        juror, id = self._voters[message.subject]

        async def is_stored() -> bool:
            await self._read(message.subject)
            return juror in self.votes[id] or self._read_up_to[message.subject] > before

        await Retry(attempts=12, delay=0.002, max_delay=2).until(is_stored)

    def _record(self, subject: str, data: bytes) -> None:
        """Records a juror's first vote. The subject identifies the juror, who can publish on no other."""
        juror, id = self._voters[subject]
        with suppress(ValidationError):
            stored_vote = StoredVote.model_validate_json(data)
            if juror not in self.votes[id] and (stored_vote.is_final or subject in self._asked):
                self.votes[id][juror] = stored_vote.vote.model_copy(update={"juror": juror})
                self.stored[juror, id] = stored_vote
                if subject in self._asked:
                    self.usages += stored_vote.usages
                self._arrived.set()
