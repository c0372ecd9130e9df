"""What people supplied, and what the planner makes of it. It is stored privately: it may hold Secrets."""

from pydantic import Field

from donegate.goal.charts import Chart
from donegate.goal.commands import Materials
from donegate.goal.scope import Previewed
from donegate.objects import Data, Obj


class Submission(Data):
    materials: Materials
    digest: str = Field("", description="Of the whole submit, to tell a repeat from a reused request id")


class Supplied(Data):
    obj: Obj
    source: str
    adaptable: bool = Field(False, description="The person has approved that the agent alters it")


class WorkOrder(Data):
    manifests: tuple[Supplied, ...] = Field((), description="To apply as written")
    chart: Chart | None = None
    chart_since: int = Field(0, description="The revision with which this chart and its values came")
    files: dict[str, str] = Field({}, description="For models to read")
    workspace: dict[str, str] = Field(default_factory=dict)
    digest_key: str = Field("", description="Keeps the public digests of changes from giving a Secret away")


class PreviewRequest(Data):
    order: str


class Preview(Data):
    """The worker's answer. One too large for a message is left in the private store, under `stored`."""

    changes: tuple[Previewed, ...] = ()
    rendered: tuple[Supplied, ...] = Field((), description="The chart's objects, masked and without hooks")
    next_release_revision: int = 0
    stored: str | None = None
