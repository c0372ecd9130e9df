"""The messages between the jury and its jurors: ballots and votes."""

import json
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import Field

from donegate.core.objects import Data, Obj
from donegate.criteria.outcomes import Vote
from donegate.goal.usage import Usage
from donegate.jury.case import Evidence
from donegate.llm.prompts import load_prompts
from donegate.llm.schema import compact_json

PROMPTS = load_prompts("donegate.jury")

Task = Literal["judge", "review"]


class VoteRequest(Data):
    """Criteria that share their evidence, so that a juror reads it once."""

    task: Task
    criteria: dict[str, str] = Field(min_length=1, description="Sentences, by id")
    evidence: Evidence = Evidence()

    def ballot_ids(self, juror: str, model: str) -> dict[str, str]:
        """Return an id for each criterion, so that its stored vote is reused when other criteria change."""
        shared = digest(juror, model, PROMPTS[self.task], self.evidence.model_dump_json())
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
        if omitted := self.evidence.omitted:
            parts.append(PROMPTS["partial"].format(omitted=omitted))
        parts.append(PROMPTS["criteria"].format(criteria=compact_json(self.criteria)))
        return [
            {"role": "system", "content": PROMPTS[self.task]},
            {"role": "user", "content": "\n".join(parts)},
        ]


class Ballot(Data):
    matter: VoteRequest
    ids: dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]] = Field(description="By criterion id")
    expires: float = Field(description="The Unix time after which nobody waits for it")


class StoredVote(Data):
    """A vote on one criterion. The first of a ballot's votes carries the whole ballot's usage."""

    vote: Vote
    usages: tuple[Usage, ...] = ()

    @property
    def is_final(self) -> bool:
        """Whether the vote is final. An INVALID or SILENT vote can be requested again."""
        return self.vote.vote not in ("INVALID", "SILENT")


def vote_subject(juror: str, ballot_id: str) -> str:
    return f"donegate.vote.{juror}.{ballot_id}"


def digest(*parts: object) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:32]
