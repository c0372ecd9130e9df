"""What anyone may ask on `donegate.query.<name>`, and the answers. All of it is masked."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field

from donegate.core.objects import ClusterIdentity, Data, Target
from donegate.criteria.outcomes import Finding, Outcome, Result
from donegate.goal.commands import GoalId
from donegate.goal.events import ChecklistItem
from donegate.goal.state import Goal, Status
from donegate.goal.usage import Usage, total_cost


class ListQuery(Data):
    status: tuple[Status, ...] = ()
    prefix: str = Field("", max_length=16, description="The start of a goal's id")
    before: int | None = Field(None, description="`next` from the page before")
    limit: int = Field(50, ge=1, le=200)


class GoalQuery(Data):
    goal_id: GoalId
    offset: int = Field(0, ge=0, description="`next` from the page before")


class EventsQuery(Data):
    goal_id: GoalId
    after: int = Field(0, ge=0, description="A stream sequence")


class PartQuery(Data):
    goal_id: GoalId
    name: str = Field(pattern=r"^[0-9a-f]{16}-[0-9]{1,4}$", description="An event's `whole`")
    index: int = Field(ge=0)


class QueryResponse(Data):
    model_config = ConfigDict(extra="ignore")


class GoalSummary(QueryResponse):
    id: str
    status: Status
    objective: str
    cluster: str
    namespace: str
    by: str
    labels: dict[str, str]
    submitted_at: datetime
    updated_at: datetime
    revision: int
    attempts: int
    passed: int
    total: int
    regressed: bool
    reason: str = Field(description="Why it is blocked")

    @classmethod
    def of(cls, goal: Goal, **more: Any) -> Self:
        return cls(
            id=goal.id,
            status=goal.status,
            objective=goal.objective[:300],
            cluster=goal.opened.cluster.name,
            namespace=goal.opened.namespace,
            by=goal.opened.by,
            labels={name: value[:200] for name, value in list(goal.opened.labels.items())[:8]},
            submitted_at=goal.opened.at,
            updated_at=goal.updated_at,
            revision=goal.planning.revisions,
            attempts=goal.work.attempts,
            passed=sum(outcome.outcome == "pass" for outcome in _current(goal).values()),
            total=len(goal.latest.criteria) if goal.latest else 0,
            regressed=goal.grading.regression is not None,
            reason=goal.blocker.reason[:1000] if goal.blocker else "",
            **more,
        )


class GoalPage(QueryResponse):
    goals: tuple[GoalSummary, ...] = Field(description="Newest first")
    next: int | None = None
    counts: dict[Status, int]


class CriterionStatus(QueryResponse):
    id: str
    text: str
    outcome: Result = Field(description="`unknown` until it has been graded")
    reason: str
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()


class GoalReport(GoalSummary):
    """What `run --json` and `show --json` print."""

    criteria: tuple[CriterionStatus, ...]
    checklist: tuple[ChecklistItem, ...]
    answer: str
    usage: tuple[Usage, ...]
    cost: float | None
    next: int | None = Field(None, description="Where the rest of the criteria start, if any are left")


def _current(goal: Goal) -> dict[str, Outcome]:
    """The approved revision's outcomes say nothing about a newer one, and a regression overrides a pass."""
    regressed = goal.grading.regression.criteria if goal.grading.regression else ()
    return (
        {}
        if goal.planning.draft
        else {outcome.id: outcome for outcome in (*goal.grading.outcomes, *regressed)}
    )


def report(goal: Goal) -> GoalReport:
    outcomes = {id: outcome.model_dump() for id, outcome in _current(goal).items()}
    ungraded = {"outcome": "unknown", "reason": "not graded yet"}
    criteria = tuple(
        CriterionStatus.model_validate(
            outcomes.get(criterion.id, ungraded) | {"id": criterion.id, "text": criterion.text}
        )
        for criterion in (goal.latest.criteria if goal.latest else ())
    )
    more = {"answer": goal.answer, "usage": goal.usage, "cost": total_cost(goal.usage)}
    whole = {
        "objective": goal.objective,
        "labels": goal.opened.labels,
        "reason": goal.blocker.reason if goal.blocker else "",
    }
    return GoalReport.of(goal, criteria=criteria, checklist=goal.work.checklist, **more).model_copy(
        update=whole
    )


class TextPage(QueryResponse):
    text: str
    next: int | None = None


class EventsPage(QueryResponse):
    events: tuple[dict[str, Any], ...] = Field(description="As published, each with its stream `sequence`")
    more: bool


class Part(QueryResponse):
    data: str = Field(description="In base64. A part's chunks together are one zlib stream.")


class Setup(QueryResponse):
    """What the planner is connected to."""

    cluster: ClusterIdentity | None
    cluster_error: str = ""
    default_namespace: str
    user: str | None = Field(None, description="The worker's Kubernetes user; null if no worker answers")
    temporary: bool = Field(False, description="The stack ends with the command that started it")
    models: dict[Literal["planner", "worker"], str | None]
    jurors: tuple[str, ...]

    @property
    def target(self) -> Target | None:
        if self.cluster is None:
            return None
        return Target(cluster=self.cluster, user=self.user, namespace=self.default_namespace)
