"""The messages between the jury and its jurors: ballots and votes."""

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import Field

from donegate.core.objects import Data, Obj
from donegate.criteria.outcomes import Vote
from donegate.goal.usage import Usage
from donegate.jury.case import Evidence
from donegate.jury.reads import MAX_READS, Read
from donegate.llm.prompts import load_prompts
from donegate.llm.schema import compact_json

PROMPTS = load_prompts("donegate.jury")

# Judge criteria by their evidence, review drafted checks, or inspect finished work as its reviewer.
Task = Literal["judge", "review", "inspect"]


class VoteRequest(Data):
    """Criteria that share their evidence, so that a juror reads it once."""

    task: Task
    criteria: dict[str, str] = Field(min_length=1, description="Sentences, by id")
    evidence: Evidence = Evidence()
    rounds_left: int = Field(0, description="How many more times a reviewer may ask for reads")

    def ballot_ids(self, juror: str, model: str) -> dict[str, str]:
        """Return an id for each criterion, so that its stored vote is reused when other criteria change."""
        shared = digest(juror, model, PROMPTS[self.task], self.evidence.model_dump_json())
        if self.rounds_left:
            shared = digest(shared, self.rounds_left)
        return {id: digest(shared, id, text) for id, text in self.criteria.items()}

    def messages(self) -> list[Obj]:
        # Evidence cannot contain its own digest, so it cannot close the tag that marks it as untrusted.
        fence = digest(self.evidence.model_dump_json())[:16]
        parts = [
            PROMPTS["exhibit"].format(
                fence=fence,
                label=compact_json(one.label),
                text=one.text + (PROMPTS["cut"] if one.cut else ""),
            )
            for one in self.evidence.exhibits
        ]
        if parts:
            parts.append(PROMPTS["after_evidence"].format(fence=fence))
        parts += self._reviewer_question() if self.task == "inspect" else self._juror_question()
        return [
            {"role": "system", "content": PROMPTS[self.task]},
            {"role": "user", "content": "\n".join(parts)},
        ]

    def _juror_question(self) -> Iterator[str]:
        if omitted := self.evidence.omitted:
            yield PROMPTS["partial"].format(omitted=omitted)
        yield PROMPTS["criteria"].format(criteria=compact_json(self.criteria))

    def _reviewer_question(self) -> Iterator[str]:
        if omitted := self.evidence.omitted:
            yield PROMPTS["inspect_partial"].format(omitted=omitted)
        yield from self.criteria.values()
        yield PROMPTS["may_read" if self.rounds_left else "may_not_read"].format(rounds=self.rounds_left)


class Ballot(Data):
    matter: VoteRequest
    ids: dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]] = Field(description="By criterion id")
    expires: float = Field(description="The Unix time after which nobody waits for it")


class StoredVote(Data):
    """A vote on one criterion. The first of a ballot's votes carries the whole ballot's usage."""

    vote: Vote
    usages: tuple[Usage, ...] = ()
    quotes: tuple[str, ...] = Field((), description="What a reviewer's KILL rests on")
    reads: tuple[Read, ...] = Field(
        (), max_length=MAX_READS, description="What a reviewer wants to see first"
    )

    @property
    def is_final(self) -> bool:
        """Whether the vote is final. An INVALID or SILENT vote can be requested again."""
        return self.vote.vote not in ("INVALID", "SILENT")


def vote_subject(juror: str, ballot_id: str) -> str:
    return f"donegate.vote.{juror}.{ballot_id}"


def digest(*parts: object) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:32]
