"""Counts votes, for goals, evaluations, calibration and rubric trials."""

from collections.abc import Sequence

from donegate.criteria.outcomes import Outcome, Result, Vote

_VOTE_FOR: dict[Result, str] = {"pass": "PASS", "fail": "KILL"}


def majority(panel_size: int) -> int:
    return panel_size // 2 + 1


def tally(criterion_id: str, panel: Sequence[str], votes: Sequence[Vote]) -> Outcome:
    """Return the outcome. It needs a majority of the whole panel, however many jurors answered."""
    by_juror = {vote.juror: vote for vote in votes}
    counted = tuple(by_juror[juror] for juror in panel if juror in by_juror)
    for result, word in _VOTE_FOR.items():
        agreeing = [vote for vote in counted if vote.vote == word]
        if len(agreeing) >= majority(len(panel)):
            most_confident = max(agreeing, key=lambda vote: vote.confidence)
            reason = f"{len(agreeing)} of {len(panel)} jurors voted {word}: {most_confident.reasons}"
            return Outcome(id=criterion_id, outcome=result, reason=reason, votes=counted)
    positions = ", ".join(f"{vote.juror} {vote.vote}" for vote in counted) or "no votes"
    reason = f"no majority in a panel of {len(panel)}: {positions}"
    return Outcome(id=criterion_id, outcome="unknown", reason=reason, votes=counted)


def votes_needed(panel_size: int, votes: Sequence[Vote]) -> int:
    """Return the fewest further votes that could give a majority. 0 if it is reached or impossible."""
    leading = max(sum(vote.vote == word for vote in votes) for word in _VOTE_FOR.values())
    needed = majority(panel_size) - leading
    return needed if 0 < needed <= panel_size - len(votes) else 0


def confidence(outcome: Outcome) -> float:
    """Return the majority's mean confidence, lowered by each dissenting juror."""
    answered = [vote for vote in outcome.votes if vote.vote not in ("INVALID", "SILENT")]
    agreeing = [vote.confidence for vote in answered if vote.vote == _VOTE_FOR.get(outcome.outcome)]
    return round(sum(agreeing) / len(answered), 3) if answered else 0
