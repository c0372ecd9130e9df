"""Has the jury judge a candidate: an output or a tool call of any agent."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from donegate.core.masking.files import mask_values
from donegate.core.objects import Data
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome, Result, Vote, verdict
from donegate.goal.usage import Usage, total_cost
from donegate.jury.case import Case, EvidenceItem
from donegate.jury.panel import Jury
from donegate.jury.tally import confidence
from donegate.rubrics.rows import AuditRow

Verdict = Literal["PASS", "KILL", "UNKNOWN"]
VERDICTS: dict[Result, Verdict] = {"pass": "PASS", "fail": "KILL", "unknown": "UNKNOWN"}


class JurorVote(Vote):
    criterion: str


class Evaluation(Data):
    verdict: Verdict
    confidence: float = 0
    reason: str
    criteria: dict[str, Verdict] = Field(default_factory=dict, description="By criterion id")
    jurors: tuple[JurorVote, ...] = ()
    violations: tuple[str, ...] = Field((), description="Broken invariants; no juror was asked")
    notes: tuple[str, ...] = ()
    rubric_version: int | None = None
    cost: float | None = Field(0, description="US dollars; null where a model's price is unknown")
    usages: tuple[Usage, ...] = ()


async def judge_candidate(
    jury: Jury, candidate: Any, criteria: Sequence[Criterion], *, everyone: bool = False
) -> Evaluation:
    """Judge an AuditRow, a text or any JSON value. Without criteria the verdict is UNKNOWN."""
    outcomes, usages = await jury.judge(Case.of(criteria, _evidence_of(candidate)), everyone=everyone)
    result = verdict((criterion.id for criterion in criteria), outcomes)
    deciding = [outcome for outcome in outcomes if outcome.outcome == result]
    return Evaluation(
        verdict=VERDICTS[result],
        # One failed criterion decides a KILL, but a PASS needs every criterion.
        confidence=(max if result == "fail" else min)(map(confidence, deciding), default=0),
        reason=_reason(deciding, named=len(criteria) > 1),
        criteria={outcome.id: VERDICTS[outcome.outcome] for outcome in outcomes},
        jurors=tuple(
            JurorVote(criterion=one.id, **vote.model_dump()) for one in outcomes for vote in one.votes
        ),
        notes=tuple(dict.fromkeys(note for outcome in outcomes for note in outcome.notes)),
        cost=total_cost(usages),
        usages=usages,
    )


def _evidence_of(candidate: Any) -> list[EvidenceItem]:
    if not isinstance(candidate, AuditRow):
        return [_evidence_item("candidate", candidate)]
    # An agent's claim of success is not evidence, but its admission of failure is.
    call = {"tool": candidate.tool, "arguments": candidate.arguments}
    if not candidate.success:
        call["failed"] = True
    response = (
        [] if candidate.response is None else [_evidence_item("the tool's response", candidate.response)]
    )
    return [_evidence_item("tool call", call), *response]


def _evidence_item(label: str, value: Any) -> EvidenceItem:
    masked = mask_values(value)
    text = masked if isinstance(masked, str) else json.dumps(masked, ensure_ascii=False)
    return EvidenceItem(label=label, text=text.strip() or "(empty)")


def _reason(outcomes: Sequence[Outcome], *, named: bool) -> str:
    reasons = [f"{outcome.id}: {outcome.reason}" if named else outcome.reason for outcome in outcomes]
    return "\n".join(reasons) or "there are no criteria to judge by"
