"""Everything that can happen to a goal. Each is published on `donegate.goal.<id>.<its name>`."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from donegate.core.objects import ClusterIdentity, Data, Ref, Target
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome, Version
from donegate.goal.lease import LeaseRequest
from donegate.goal.scope import Change, PreviewedChange, Scope
from donegate.goal.usage import Usage

FORMAT = 1
EVENTS: dict[str, type[Event]] = {}


class Event(Data):
    """The log fills in the first four fields as it appends."""

    model_config = ConfigDict(extra="ignore")

    goal_id: str = ""
    event_id: str = ""
    position: int = Field(0, description="1 for a goal's first event, and so on without a gap")
    at: datetime = datetime.min.replace(tzinfo=UTC)
    usage: tuple[Usage, ...] = Field((), description="What models were paid to get here")

    def __init_subclass__(cls, *, abstract: bool = False, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not abstract:
            EVENTS[cls.__name__] = cls

    @property
    def type(self) -> str:
        return self.__class__.__name__


# What people did


class UserEvent(Event, abstract=True):
    by: str
    request_id: str | None = None
    lease: LeaseRequest | None = Field(None, description="Set by a command that stays with the goal")


class OpeningEvent(UserEvent, abstract=True):
    task: str
    namespace: str
    namespace_given: bool
    cluster: ClusterIdentity
    user: str | None = Field(None, description="The only Kubernetes user that may write for this goal")
    materials: str = Field(description="The name of what was submitted, in the private store")
    file_names: tuple[str, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    timeout: float
    keep: float
    trace: str = Field("", description="The traceparent under which all of the goal's work is traced")
    allow: Scope = Scope()

    @property
    def target(self) -> Target:
        return Target(cluster=self.cluster, user=self.user, namespace=self.namespace)


class GoalSubmitted(OpeningEvent):
    pass


class ChatOpened(OpeningEvent):
    """A conversation with no goal: each write is confirmed, and nothing is verified."""


class GoalApproved(UserEvent):
    revision: int
    via_git: bool = False


class EditRequested(UserEvent):
    materials: str


class ProposalRejected(UserEvent):
    feedback: str


class AmendmentRequested(UserEvent):
    text: str = ""
    materials: str | None = None
    allow: Scope = Scope()


class GoalDismissed(UserEvent):
    pass


class ReplyReceived(UserEvent):
    text: str = ""
    via_git: bool = False


class GoalPaused(UserEvent):
    lease_expired: bool = Field(False, description="Nobody ordered it: the command that ran the goal is gone")


class GoalResumed(UserEvent):
    pass


class GoalCleared(UserEvent):
    pass


class UndoRequested(UserEvent):
    override: bool = Field(False, description="Also revert what others have changed since")


class OfferDecided(UserEvent):
    offer: int
    accepted: bool


# What the planner did


class GoalProposed(Event):
    revision: int
    answers: int = Field(description="How many requests for a draft had been made")
    objective: str
    criteria: tuple[Criterion, ...]
    scope: Scope
    agent_scope: Scope | None = Field(None, description="The part open to a model; null if none takes part")
    instructions: str = Field("", description="The person's words, for the agent to carry out")
    plan: str = Field("", description="The diagnosis and the intended change")
    changes: tuple[PreviewedChange, ...] = Field(
        (), description="What the supplied files and chart would change"
    )
    holds_now: tuple[Outcome, ...] = ()
    doubts: dict[str, str] = Field(default_factory=dict, description="About criteria, by id")
    notes: tuple[str, ...] = ()
    derived: tuple[str, ...] = Field((), description="The ids of criteria that came from manifests")
    order: str = Field(description="The name of the work order, in the private store")
    exhibits: str | None = Field(None, description="The name of the masked files that jurors are shown")


class GoalAnswered(Event):
    answers: int
    answer: str


class LeaseRenewed(Event):
    """The command that runs the goal is still there."""


# What the worker did


class ChecklistItem(Data):
    text: str
    status: Literal["pending", "in_progress", "completed"]


class WriteResult(Data):
    """`uncertain` means that a worker died mid-write, and the object has moved on since."""

    ref: Ref
    result: Literal["done", "failed", "uncertain"]
    uid: str = ""
    resource_version: str = ""
    fingerprint: str = Field(
        "", description="Salted. It lets undo see whether others have changed the object"
    )
    error: str = ""


class WorkerEvent(Event, abstract=True):
    worker: str = ""
    checklist: tuple[ChecklistItem, ...] | None = Field(
        None, description="The whole checklist, if it changed"
    )


class WorkClaimed(WorkerEvent):
    until: datetime


class WorkReleased(WorkerEvent):
    pass


class ChecklistUpdated(WorkerEvent):
    pass


class TurnRecorded(WorkerEvent):
    transcript: str
    tools: tuple[str, ...] = ()


class ChangeStarted(WorkerEvent):
    batch: int
    changes: tuple[Change, ...]
    record: str = Field(description="The name of the writes and prior versions, in the private store")
    revision: int = 0
    supplied: bool = Field(False, description="The person's own manifests, and not a model's work")
    offer: int | None = Field(None, description="The confirmed offer that approves this, if no revision does")


class ChangeFinished(WorkerEvent):
    batch: int
    results: tuple[WriteResult, ...]


class PreviewOutdated(WorkerEvent):
    revision: int
    reason: str


class CompletionStaged(WorkerEvent):
    revision: int
    attempt: int
    summary: str = ""
    evidence: tuple[Ref, ...] = ()


class ChangesOffered(WorkerEvent):
    offer: int
    purpose: Literal["chat", "undo"]
    changes: tuple[PreviewedChange, ...]
    warnings: tuple[str, ...] = ()
    record: str


class OfferConcluded(WorkerEvent):
    offer: int
    succeeded: bool
    summary: str


class AgentReplied(WorkerEvent):
    heard: int = Field(description="How many of the goal's inputs this answers")
    text: str


class GoalSuperseded(Event):
    """Nobody was running this goal, and a newer one changes the same object. It ends as cleared."""

    by_goal: str
    ref: Ref


# What a grader did


class BaselineRecorded(Event):
    revision: int
    baseline: dict[str, Any]


class GradingEvent(Event, abstract=True):
    revision: int
    attempt: int
    outcomes: tuple[Outcome, ...]


class OutcomesObserved(GradingEvent):
    """Progress while criteria are waited for. It decides nothing."""


class VerdictDeferred(GradingEvent):
    """Something could not be verified. That costs the worker no attempt."""

    retry_at: datetime


class DeficiencyReported(GradingEvent):
    pass


class GradedCriterion(Outcome):
    text: str


class GoalComplete(Event):
    """Stands alone: a program that reacts to it needs no other event."""

    revision: int
    attempt: int
    objective: str
    cluster: ClusterIdentity
    namespace: str
    criteria: tuple[GradedCriterion, ...]
    waived: tuple[Criterion, ...] = Field((), description="Dropped after they had failed")
    overrides: tuple[Change, ...] = Field((), description="Changes that the object's owner will revert")
    objects: tuple[Version, ...] = ()
    submitted_by: str
    approved_by: str
    jurors: tuple[str, ...] = ()
    spent: tuple[Usage, ...] = ()
    cost: float | None = Field(description="US dollars; null where a model's price is unknown")
    labels: dict[str, str]
    watched_until: datetime


class GoalRegressed(Event):
    criteria: tuple[GradedCriterion, ...] = Field(description="Those that no longer hold")


class GoalRecovered(Event):
    pass


class WatchEnded(Event):
    reason: str


# What any service may report


class StepFailed(Event):
    service: str
    error: str
    retry_at: datetime


BlockCode = Literal[
    "bad_input", "not_met", "unverifiable", "question", "scope", "conflict", "limit", "failed"
]


class GoalBlocked(Event):
    code: BlockCode
    reason: str
    needs: Scope | None = Field(None, description="The scope that would let the work go on")
    outcomes: tuple[Outcome, ...] = ()
    epoch: int = Field(0, description="How many orders people had given; a later order voids the report")
    worker: str = ""
