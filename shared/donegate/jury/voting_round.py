"""Asks as few jurors as a majority needs, and more if they disagree or are late."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from donegate.bus.connection import Bus
from donegate.criteria.outcomes import Outcome, Vote
from donegate.goal.usage import Usage
from donegate.jury.ballot import StoredVote, VoteRequest
from donegate.jury.ballot_box import BallotBox
from donegate.jury.tally import tally, votes_needed


@dataclass(frozen=True)
class VotingRules:
    late: float
    timeout: float
    ask_all: bool = False


class VotingRound:
    def __init__(self, bus: Bus, panel: Mapping[str, str], request: VoteRequest, rules: VotingRules) -> None:
        self._panel = panel
        self._rules = rules
        self._box = BallotBox(bus, panel, request)
        self._asked_at: dict[str, dict[str, float]] = {id: {} for id in request.criteria}

    async def run(self) -> tuple[list[Outcome], list[Usage]]:
        async with self._box.open():
            deadline = time.monotonic() + self._rules.timeout
            while (now := time.monotonic()) < deadline:
                if await self._send_ballots(now):
                    continue
                deadlines = [when for id in self._asked_at for when in self._deadlines(id, now)]
                if not deadlines and not any(map(self._needed, self._asked_at)):
                    break
                await self._box.wait(min([deadline, *deadlines]) - now)
        return [self._outcome(id) for id in self._asked_at], self._box.usages

    async def single_vote(self) -> StoredVote:
        """Runs a round of one juror and one criterion. A reused vote has no usage."""
        [outcome], usages = await self.run()
        [vote] = outcome.votes
        stored = self._box.stored.get((vote.juror, outcome.id), StoredVote(vote=vote))
        return stored.model_copy(update={"vote": vote, "usages": tuple(usages)})

    async def _send_ballots(self, now: float) -> bool:
        ballots = defaultdict(list)
        for id, asked_at in self._asked_at.items():
            for juror in self._next_jurors(id, now):
                asked_at[juror] = now
                ballots[juror].append(id)
        await asyncio.gather(
            *(self._box.ask(juror, ids, self._rules.timeout) for juror, ids in ballots.items())
        )
        return bool(ballots)

    def _next_jurors(self, id: str, now: float) -> list[str]:
        asked = self._box.votes[id].keys() | self._asked_at[id].keys()
        unasked = [juror for juror in self._panel if juror not in asked]
        if self._rules.ask_all:
            return unasked
        return [] if self._deadlines(id, now) else unasked[: self._needed(id)]

    def _needed(self, id: str) -> int:
        return votes_needed(len(self._panel), list(self._box.votes[id].values()))

    def _awaited(self, id: str) -> dict[str, float]:
        return {juror: at for juror, at in self._asked_at[id].items() if juror not in self._box.votes[id]}

    def _deadlines(self, id: str, now: float) -> list[float]:
        """Return the deadline of each awaited juror that is not late yet."""
        due = (at + self._rules.late for at in self._awaited(id).values())
        return [when for when in due if when > now]

    def _outcome(self, id: str) -> Outcome:
        silent = [self._silent_vote(juror, time.monotonic() - at) for juror, at in self._awaited(id).items()]
        return tally(id, list(self._panel), [*self._box.votes[id].values(), *silent])

    def _silent_vote(self, juror: str, seconds: float) -> Vote:
        reasons = f"no vote after {seconds:.0f}s; is `donegate serve grader --juror {juror}` running?"
        model = self._panel[juror] or "unknown"
        return Vote(juror=juror, model=model, vote="SILENT", reasons=reasons, seconds=round(seconds, 3))
