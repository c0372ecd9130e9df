"""One matter's ballots and votes on the bus. Votes are stored, so whoever asks again finds them."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from pydantic import ValidationError

from donegate.bus import stored
from donegate.bus.connection import Bus
from donegate.criteria.outcomes import Vote
from donegate.goal.usage import Usage
from donegate.jury.ballot import Ballot, StoredVote, VoteRequest, ballot_subject, digest, vote_subject

# JetStream drops a repeated message id for this long, so a ballot must also serve those who repeat it.
_DUPLICATE_WINDOW = 120
# Votes are heard as they are cast. The stream is read again only for those missed while reconnecting.
_READ_AGAIN = 10
_UNTIL_STORED = [0, *(0.002 * 2**step for step in range(11))]


class BallotBox:
    def __init__(self, bus: Bus, panel: Mapping[str, str], matter: VoteRequest) -> None:
        self.votes: dict[str, dict[str, Vote]] = {id: {} for id in matter.criteria}
        self.usages: list[Usage] = []
        self._bus = bus
        self._matter = matter
        self._ids = {juror: matter.ballot_ids(juror, model) for juror, model in panel.items()}
        self._seats = {
            vote_subject(juror, ballot_id): (juror, id)
            for juror, ids in self._ids.items()
            for id, ballot_id in ids.items()
        }
        self._read_up_to = dict.fromkeys(self._seats, 0)
        self._asked: set[str] = set()
        self._arrived = asyncio.Event()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Listens first and reads second, so that no vote falls between the two."""
        async with AsyncExitStack() as subscriptions:
            for subject in self._seats:
                subscription = await self._bus.nc.subscribe(subject, cb=self._hear)
                subscriptions.push_async_callback(self._leave, subscription)
            await self.read_stored()
            yield

    async def ask(self, juror: str, criterion_ids: Sequence[str], timeout: float) -> None:
        ids = {id: self._ids[juror][id] for id in criterion_ids}
        subjects = [vote_subject(juror, ballot_id) for ballot_id in ids.values()]
        self._asked.update(subjects)
        matter = self._matter.model_copy(update={"criteria": {id: self._matter.criteria[id] for id in ids}})
        ballot = Ballot(matter=matter, ids=ids, expires=time.time() + timeout + _DUPLICATE_WINDOW)
        # A successor repeats this id, and is not charged twice. After a spoilt vote the id is new.
        message_id = digest([(subject, self._read_up_to[subject]) for subject in subjects])
        await self._bus.store(
            ballot_subject(juror), ballot.model_dump_json().encode(), {"Nats-Msg-Id": message_id}
        )

    async def wait(self, seconds: float) -> None:
        """Until a vote has come, but no longer than that."""
        try:
            async with asyncio.timeout(min(seconds, _READ_AGAIN)):
                await self._arrived.wait()
        except TimeoutError:
            await self.read_stored()
        self._arrived.clear()

    async def read_stored(self) -> None:
        await asyncio.gather(*map(self._read, self._seats))

    async def _read(self, subject: str) -> None:
        juror, id = self._seats[subject]
        while juror not in self.votes[id]:
            message = await stored.following(self._bus, "VOTES", subject, self._read_up_to[subject])
            if message is None:
                return
            self._read_up_to[subject] = message.sequence
            self._put(subject, message.data)

    async def _leave(self, subscription: Any) -> None:
        if not self._bus.nc.is_closed:
            await subscription.unsubscribe()

    async def _hear(self, message: Any) -> None:
        """A vote is heard just before it is stored, and counts only then, so a successor sees the same."""
        before = self._read_up_to[message.subject]
        juror, id = self._seats[message.subject]
        for pause in _UNTIL_STORED:
            await asyncio.sleep(pause)
            await self._read(message.subject)
            if juror in self.votes[id] or self._read_up_to[message.subject] > before:
                return

    def _put(self, subject: str, data: bytes) -> None:
        """The first vote counts. The subject says whose it is: a juror can publish on no other's."""
        juror, id = self._seats[subject]
        with suppress(ValidationError):
            cast = StoredVote.model_validate_json(data)
            if juror not in self.votes[id] and (cast.stands or subject in self._asked):
                self.votes[id][juror] = cast.vote.model_copy(update={"juror": juror})
                self.usages += cast.usages if subject in self._asked else ()
                self._arrived.set()
