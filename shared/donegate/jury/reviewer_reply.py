"""Defines a reviewer's reply, and validates it."""

from typing import Literal

from pydantic import BaseModel, Field

from donegate.jury.ballot import VoteRequest
from donegate.jury.quotes import QuoteFinder, non_empty
from donegate.jury.reads import MAX_READS, Read

# A request for reads is an undecided vote that carries them.
VOTES = {"PASS": "PASS", "BLOCK": "KILL", "CANNOT_TELL": "CANNOT_TELL", "READ": "CANNOT_TELL"}


# The order of the fields makes a model reason before it decides.
class ReviewerReply(BaseModel):
    reasons: str = Field(min_length=1)
    quotes: list[str] = []
    verdict: Literal["PASS", "BLOCK", "CANNOT_TELL", "READ"]
    reads: list[Read] = Field([], max_length=MAX_READS, description="Only with READ")


def violations(reply: ReviewerReply, request: VoteRequest) -> list[str]:
    if reply.verdict == "READ" and not request.rounds_left:
        return ["no more reads are possible: answer PASS, BLOCK or CANNOT_TELL"]
    if reply.verdict == "READ" and not reply.reads:
        return ["READ needs at least one entry in reads"]
    if reply.verdict != "BLOCK":
        return []
    if not non_empty(reply.quotes):
        return ["BLOCK needs a quote from the evidence"]
    return QuoteFinder(request.evidence).problems(reply.quotes)[:10]
