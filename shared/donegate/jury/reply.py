"""Defines a juror's reply, and validates it."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel, Field

from donegate.core.masking.text import mask_text
from donegate.jury.ballot import VoteRequest
from donegate.jury.quotes import QuoteFinder, non_empty

LONGEST_REASON = 2000


# The order of the fields makes a model reason before it votes.
class Opinion(BaseModel):
    id: str
    reasons: str = Field(min_length=1)
    quotes: list[str] = []
    rests_on_absence: bool = False
    vote: Literal["PASS", "KILL", "CANNOT_TELL"]
    confidence: float = Field(ge=0, le=1)


class JurorReply(BaseModel):
    votes: list[Opinion]


def violations(reply: JurorReply, request: VoteRequest) -> list[str]:
    given = Counter(opinion.id for opinion in reply.votes)
    problems = [f"there is no vote on {id}" for id in request.criteria if id not in given]
    problems += [f"{id[:80]!r} is not one of the criteria" for id in given if id not in request.criteria]
    problems += [f"there are {count} votes on {id[:80]}" for id, count in given.items() if count > 1]
    if request.task == "judge":
        finder = QuoteFinder(request.evidence)
        problems += [problem for opinion in reply.votes for problem in _quote_problems(opinion, finder)]
    return problems[:10]


def adjust_for_truncation(opinion: Opinion, request: VoteRequest) -> Opinion:
    """Turn a vote into CANNOT_TELL if the evidence that was left out could change it."""
    reasons = mask_text(opinion.reasons)[:LONGEST_REASON]
    vote, omitted = opinion.vote, request.evidence.omitted
    if omitted and vote == "KILL" and (opinion.rests_on_absence or not non_empty(opinion.quotes)):
        vote, reasons = "CANNOT_TELL", f"(voted KILL, but did not see all the evidence) {reasons}"
    elif omitted and vote == "PASS" and opinion.rests_on_absence:
        vote, reasons = "CANNOT_TELL", f"(voted PASS, but did not see all the evidence) {reasons}"
    return opinion.model_copy(
        update={"vote": vote, "reasons": reasons + (f" (evidence: {omitted})" if omitted else "")}
    )


def _quote_problems(opinion: Opinion, finder: QuoteFinder) -> list[str]:
    if opinion.vote == "PASS" and not non_empty(opinion.quotes):
        return [f"the PASS on {opinion.id[:80]} needs a quote from the evidence"]
    return finder.problems(opinion.quotes)
