"""What people may order. Each is the payload of `donegate.command.<its name in lower case>`."""

import hashlib
import json
from typing import Annotated, Self

from pydantic import Field, model_validator

from donegate.core.duration import Seconds
from donegate.core.objects import Data, Target
from donegate.criteria.criterion import Criterion
from donegate.goal.charts import Chart
from donegate.goal.lease import LeaseRequest
from donegate.goal.scope import NamespaceName, Scope

MAX_CRITERIA = 20_000
MAX_UPLOAD = 64 << 20

GoalId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
Name = Annotated[str, Field(min_length=1, max_length=256)]
Text = Annotated[str, Field(max_length=100_000)]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$", description="SHA-256, in hex")]
Leased = Annotated[
    LeaseRequest | None, Field(description="Pause the goal if the sender stops sending `renew`")
]


class Materials(Data):
    """What comes with a task. It may hold Secrets, so it is stored apart from the log."""

    files: dict[str, str] = Field({}, description="Manifests and other attachments, by name")
    workspace: dict[str, str] = Field({}, description="A repository for models to read, never applied")
    chart: Chart | None = None
    criteria: Annotated[tuple[Criterion, ...], Field(min_length=1, max_length=MAX_CRITERIA)] | None = None

    @property
    def empty(self) -> bool:
        return not (self.files or self.workspace or self.chart or self.criteria)


class WithMaterials(Materials):
    upload: Digest | None = Field(None, description="Uploaded JSON of files, workspace, chart and criteria")


class Submit(WithMaterials):
    task: Text = ""
    namespace: NamespaceName | None = None
    by: Name
    request_id: Name = Field(description="Submitting again with the same `by` and id gives the same goal")
    labels: dict[Name, Annotated[str, Field(max_length=4000)]] = Field({}, max_length=64)
    timeout: Seconds = Field(300, gt=0, le=86_400, description="How long the criteria may take to hold")
    keep: Seconds = Field(3600, description="How long to watch for regressions after completion")
    allow: Scope = Field(Scope(), description="Scope to propose beyond what the task is seen to need")
    chat: bool = Field(False, description="Work with the agent without a goal")
    target: Target | None = Field(None, description="Refuse unless the stack has this cluster and user")
    lease: Leased = None

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not (self.task.strip() or self.files or self.chart or self.criteria or self.upload):
            raise ValueError("give a task, files, or both")
        return self

    @property
    def goal_id(self) -> str:
        return hashlib.sha256(json.dumps([self.by, self.request_id]).encode()).hexdigest()[:16]


class Upload(Data):
    digest: Digest
    index: int = Field(ge=0, lt=1000)
    data: str = Field(description="This chunk, at most 600,000 bytes, in base64")


class Command(Data):
    goal_id: GoalId
    by: Name
    request_id: Name | None = Field(
        None, description="The same order by the same person with this id takes effect once"
    )
    lease: Leased = None


ViaGit = Annotated[bool, Field(description="Write nothing: the change comes through Git, and is then graded")]


class Approve(Command):
    revision: int
    via_git: ViaGit = False


class Edit(Command, WithMaterials):
    """Replace the proposal's criteria. The result is a new revision, to approve in turn."""

    revision: int


class Reject(Command):
    revision: int
    feedback: Text = Field(min_length=1)


class Dismiss(Command):
    """Drop the proposal. If it was an amendment, the approved revision stands."""

    revision: int | None = Field(None, description="Refuse if another revision is proposed by now")


class Amend(Command, WithMaterials):
    text: Text = ""
    allow: Scope = Scope()


class Reply(Amend):
    """Answer a blocked goal, or speak in a chat. With files or more scope, it is an amendment."""

    via_git: ViaGit = False


class Pause(Command):
    pass


class Resume(Command):
    pass


class Clear(Command):
    pass


class Undo(Command):
    """Ask for the diff that would restore what the goal changed. `confirm` carries it out."""

    override: bool = Field(False, description="Also revert what others have changed since")


class Confirm(Command):
    offer: int
    accept: bool = True


class Renew(Data):
    """Extend the lease that came with the goal's latest order."""

    goal_id: GoalId
    holder: Name


class Delete(Data):
    """Remove a goal with its log, files, transcripts and prior values. The cluster is not changed."""

    goal_id: GoalId
    by: Name


COMMANDS: dict[str, type[Command]] = {
    order.__name__.lower(): order
    for order in (Approve, Edit, Reject, Dismiss, Amend, Reply, Pause, Resume, Clear, Undo, Confirm)
}
