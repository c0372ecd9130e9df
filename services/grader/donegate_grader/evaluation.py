"""Serves `donegate.evaluate`: judges any agent's candidate by the given criteria or by its rubric."""

from typing import Any

from pydantic import ConfigDict, Field, ValidationError, field_validator

from donegate.core.objects import Data
from donegate.core.payloads import format_validation_errors
from donegate.criteria.criterion import Criterion
from donegate.errors import BadInput
from donegate.jury.candidates import Evaluation, judge_candidate
from donegate.jury.panel import Jury
from donegate.rubrics.invariants import violations
from donegate.rubrics.rows import AuditRow
from donegate.rubrics.store import RubricStore


class EvaluateRequest(Data):
    """The candidate is under `candidate`, or else the request is itself an audit row."""

    model_config = ConfigDict(extra="allow")

    candidate: Any = None
    criteria: tuple[Criterion, ...] = Field((), max_length=50)
    all_jurors: bool = Field(False, description="Wait for every juror's vote, needed or not")

    @field_validator("criteria", mode="before")
    @classmethod
    def _from_sentences(cls, given: Any) -> Any:
        listed = [given] if isinstance(given, str) else given or []
        if not isinstance(listed, list):
            return given
        bodies = [{"text": one} if isinstance(one, str) else one for one in listed]
        return [{"id": f"c{n}"} | one if isinstance(one, dict) else one for n, one in enumerate(bodies, 1)]

    @field_validator("criteria")
    @classmethod
    def _validate_criteria(cls, criteria: tuple[Criterion, ...]) -> tuple[Criterion, ...]:
        if any(criterion.check or criterion.evidence for criterion in criteria):
            raise ValueError("the candidate is the only evidence; `donegate verify` runs checks on a cluster")
        if len({criterion.id for criterion in criteria}) < len(criteria):
            raise ValueError("two criteria have the same id")
        return criteria

    def row(self) -> AuditRow:
        """Return the request as an audit row. A candidate that is not a row becomes the row's arguments."""
        fields = self.model_extra or {}
        if isinstance(self.candidate, dict) and "arguments" in self.candidate:
            return AuditRow.model_validate(self.candidate | fields)
        return AuditRow.model_validate(
            fields | ({} if self.candidate is None else {"arguments": self.candidate})
        )


async def evaluate(jury: Jury, rubrics: RubricStore, payload: bytes) -> Evaluation:
    try:
        request = EvaluateRequest.model_validate_json(payload)
        given = request.criteria and request.candidate is not None
        candidate = request.candidate if given else request.row()
    except ValidationError as error:
        needs = "an evaluation takes a candidate with criteria, or a row with agent and action"
        raise BadInput(f"{format_validation_errors(error)} ({needs})") from None
    if request.criteria:
        return await judge_candidate(jury, candidate, request.criteria, everyone=request.all_jurors)
    return await _by_rubric(jury, rubrics, candidate, request.all_jurors)


async def _by_rubric(jury: Jury, rubrics: RubricStore, row: AuditRow, everyone: bool) -> Evaluation:
    rubric = await rubrics.load(row.agent, row.action)
    if rubric is None:
        reason = f"{row.agent} {row.action} has no active rubric: give criteria, or generate one"
        return Evaluation(verdict="UNKNOWN", reason=reason)
    if broken := violations(rubric.invariants, row):
        evaluation = Evaluation(
            verdict="KILL", confidence=1, reason="; ".join(broken), violations=tuple(broken)
        )
    elif rubric.jury_criteria:
        evaluation = await judge_candidate(jury, row, rubric.jury_criteria, everyone=everyone)
    else:
        evaluation = Evaluation(
            verdict="UNKNOWN", reason="no invariant is broken, but invariants alone never pass"
        )
    return evaluation.model_copy(update={"rubric_version": rubric.version})
