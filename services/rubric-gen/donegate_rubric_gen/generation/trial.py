"""A rubric is a draft until it passes good calls that it was not written from, and kills bad ones."""

import asyncio
from dataclasses import dataclass
from typing import Any

from donegate.criteria.criterion import Criterion
from donegate.goal.usage import Usage
from donegate.jury.candidates import Evaluation, judge_candidate
from donegate.jury.panel import Jury
from donegate.rubrics.mining.sampling import evenly
from donegate.rubrics.mining.summary import RowCluster
from donegate.rubrics.rubric import Score

MOST_GOOD_KILLED = 0.1
FEWEST_BAD_KILLED = 0.9


@dataclass(frozen=True)
class Trial:
    score: Score
    objections: tuple[str, ...]
    usage: tuple[Usage, ...]


def invariant_objections(cluster: RowCluster) -> tuple[str, ...]:
    score = cluster.score
    # The rule that killed a held-back call is dropped in any case. Many such kills mean that more will come.
    if (killed := score.good - score.good_passed) > max(1, MOST_GOOD_KILLED * score.good):
        return (
            f"the arguments vary too much: invariants killed {killed} of {score.good} held-back good calls",
        )
    if not score.bad:
        return ("too little evidence that any argument is required",)
    if score.bad_killed < FEWEST_BAD_KILLED * score.bad:
        return (f"invariants killed only {score.bad_killed} of {score.bad} damaged calls",)
    return ()


async def try_text(jury: Jury, criteria: tuple[Criterion, ...], cluster: RowCluster, rows: int) -> Trial:
    """The text stands trial alone: with its invariants, a text that kills nothing would go unnoticed."""
    good = evenly(cluster.held_back or cluster.samples, rows)
    if cluster.held_back_failures:
        failed = cluster.held_back_failures[0]
    else:
        # This copy still claims success, so the rubric must read the response.
        failed = good[-1].model_copy(update={"response": "Error: the request could not be completed"})
    cases = [("a good call", "PASS", row) for row in good] + [("a failed call", "KILL", failed)]
    emptied = good[0].model_copy(update={"arguments": _emptied(good[0].arguments)})
    if emptied.arguments != good[0].arguments:
        cases.append(("a call with emptied arguments", "KILL", emptied))
    judgements = await asyncio.gather(*(judge_candidate(jury, row, criteria) for _, _, row in cases))
    right = [found.verdict == wanted for (_, wanted, _), found in zip(cases, judgements, strict=True)]
    return Trial(
        Score(
            good=len(good),
            good_passed=sum(right[: len(good)]),
            bad=len(cases) - len(good),
            bad_killed=sum(right[len(good) :]),
            undecided=sum(map(_unanswered, judgements)),
        ),
        tuple(
            f"{found.verdict} for {name}: {found.reason[:300]}"
            for (name, wanted, _), found in zip(cases, judgements, strict=True)
            if found.verdict != wanted
        ),
        tuple(usage for found in judgements for usage in found.usages),
    )


def _emptied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _emptied(child) for key, child in value.items()}
    return type(value)() if isinstance(value, str | list) else value


def _unanswered(found: Evaluation) -> bool:
    """An outage, which is worth another trial. "Cannot tell" is the text's own fault."""
    return found.verdict == "UNKNOWN" and all(vote.vote != "CANNOT_TELL" for vote in found.jurors)
