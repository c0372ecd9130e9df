"""Every public subject, with the models of what is sent on it."""

from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, WithJsonSchema

from donegate.bus.layout import COMMAND, EVALUATE, QUERY, TASKS
from donegate.goal import commands as c
from donegate.goal import queries as q
from donegate.goal.criteria import Criterion
from donegate.goal.state import Status
from donegate.jury.candidates import Evaluation
from donegate.rubrics import messages as r
from donegate.rubrics.rows import AuditRow
from donegate_grader.evaluation import Request


class Nothing(BaseModel):
    """An empty object."""


class Accepted(BaseModel):
    """The command's event is stored, or had been already."""

    goal_id: str
    status: Status


class Reason(BaseModel):
    code: str = Field(description="For programs. docs/bus.md lists them.")
    message: str = Field(description="For people")


class Refusal(BaseModel):
    error: Reason


class Stored(BaseModel):
    """JetStream's acknowledgement, for a publisher that gives a reply subject."""

    stream: str
    seq: int


_SENTENCE = {
    "type": ["string", "object"],
    "properties": {"id": {"type": "string"}, "text": {"type": "string"}},
}


class EvaluationRequest(Request):
    """A candidate with criteria, or an audit row. A criterion may be just its sentence."""

    criteria: Annotated[
        tuple[Criterion, ...], WithJsonSchema({"type": ["string", "array"], "items": _SENTENCE})
    ] = ()


class Subject(NamedTuple):
    """One that clients send to."""

    address: str
    summary: str
    request: type[BaseModel]
    answer: type[BaseModel]


_ORDERS = {
    "approve": "Approve the proposed revision",
    "edit": "Replace the proposal's criteria",
    "reject": "Have the proposal drafted again",
    "dismiss": "Drop the proposal",
    "amend": "Change what the goal asks for",
    "reply": "Answer a blocked goal, or speak in a chat",
    "pause": "Stop work until the goal is resumed",
    "resume": "Let a paused goal go on",
    "clear": "End the goal for good",
    "undo": "Ask for the diff that would restore what the goal changed",
    "confirm": "Accept or decline an offered diff",
}

SUBJECTS = [
    Subject(f"{COMMAND}.submit", "Open a goal", c.Submit, Accepted),
    Subject(f"{COMMAND}.upload", "One chunk of materials too large for a message", c.Upload, Nothing),
    *(Subject(f"{COMMAND}.{name}", _ORDERS[name], order, Accepted) for name, order in c.ORDERS.items()),
    Subject(f"{COMMAND}.renew", "Extend the sender's lease on a goal", c.Renew, Accepted),
    Subject(f"{COMMAND}.delete", "Remove a goal and all that is stored for it", c.Delete, Nothing),
    Subject(f"{QUERY}.list", "Goals, the newest first", q.ListQuery, q.Page),
    Subject(f"{QUERY}.goal", "One goal, with its criteria and their outcomes", q.GoalQuery, q.Report),
    Subject(f"{QUERY}.events", "A goal's events, in order", q.EventsQuery, q.EventsPage),
    Subject(f"{QUERY}.part", "One chunk of an event too large for a message", q.PartQuery, q.Part),
    Subject(f"{QUERY}.diff", "The open offer's diff, or else the latest revision's", q.GoalQuery, q.TextPage),
    Subject(f"{QUERY}.manifests", "What the goal applied, as YAML", q.GoalQuery, q.TextPage),
    Subject(f"{QUERY}.setup", "The planner's cluster, models and jurors", Nothing, q.Setup),
    Subject(TASKS, "Open a goal without waiting for a planner", c.Submit, Stored),
    Subject("donegate.audit.{agent}.{action}", "One tool call of any agent", AuditRow, Stored),
    Subject(EVALUATE, "Judge a candidate by given criteria, or by its rubric", EvaluationRequest, Evaluation),
    Subject(f"{r.QUERY}.list", "Rubrics, with their coverage and scores", r.Page, r.Listing),
    Subject(f"{r.QUERY}.show", "One rubric, with its versions", r.Versioned, r.Shown),
    Subject(f"{r.QUERY}.load", "The active rubric, if there is one", r.Named, r.Loaded),
    Subject(f"{r.COMMAND}.generate", "Write rubrics from audit rows", r.Generate, r.Report),
    Subject(f"{r.COMMAND}.promote", "Make a version the active one", r.Versioned, r.Listed),
    Subject(f"{r.COMMAND}.edit", "Change a rubric's sentence or invariants", r.Edit, r.Listed),
    Subject(f"{r.COMMAND}.pin", "Keep generation from replacing a rubric, or let it", r.Pin, r.Listed),
    Subject(f"{r.COMMAND}.retire", "Take a rubric out of use", r.Named, r.Listed),
    Subject(f"{r.COMMAND}.import", "Add a rubric from elsewhere", r.Import, r.Listed),
]
