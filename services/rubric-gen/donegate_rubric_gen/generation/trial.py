"""Tests a new rubric: it must pass good calls that it was not written from, and kill bad ones."""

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

MAX_GOOD_KILLED = 0.1
MIN_BAD_KILLED = 0.9


@dataclass(frozen=True)
class Trial:
    score: Score
    objections: tuple[str, ...]
    usage: tuple[Usage, ...]


def invariant_objections(cluster: RowCluster) -> tuple[str, ...]:
    score = cluster.score
    # The rule that killed a held-back call is dropped in any case. Many such kills mean that more will come.
    killed = score.good - score.good_passed
    if killed > max(1, MAX_GOOD_KILLED * score.good):
        return (
            f"the arguments vary too much: invariants killed {killed} of {score.good} held-back good calls",
        )
    if not score.bad:
        return ("too little evidence that any argument is required",)
    if score.bad_killed < MIN_BAD_KILLED * score.bad:
        return (f"invariants killed only {score.bad_killed} of {score.bad} damaged calls",)
    return ()


async def try_text(jury: Jury, criteria: tuple[Criterion, ...], cluster: RowCluster, rows: int) -> Trial:
    """Test the text with the jury. The invariants are left out, or they would hide a useless text."""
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
    evaluations = await asyncio.gather(*(judge_candidate(jury, row, criteria) for _, _, row in cases))
    right = [found.verdict == wanted for (_, wanted, _), found in zip(cases, evaluations, strict=True)]
    return Trial(
        Score(
            good=len(good),
            good_passed=sum(right[: len(good)]),
            bad=len(cases) - len(good),
            bad_killed=sum(right[len(good) :]),
            undecided=sum(map(_unanswered, evaluations)),
        ),
        tuple(
            f"{found.verdict} for {name}: {found.reason[:300]}"
            for (name, wanted, _), found in zip(cases, evaluations, strict=True)
            if found.verdict != wanted
        ),
        tuple(usage for found in evaluations for usage in found.usages),
    )


def _emptied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _emptied(child) for key, child in value.items()}
    return type(value)() if isinstance(value, str | list) else value


def _unanswered(found: Evaluation) -> bool:
    """Whether an outage left it undecided, so a new trial may help. CANNOT_TELL is a fault of the text."""
    return found.verdict == "UNKNOWN" and all(vote.vote != "CANNOT_TELL" for vote in found.jurors)
