"""What people supplied, and what the planner makes of it. It is stored privately: it may hold Secrets."""

from pydantic import Field

from donegate.core.masking import learn, mask_file
from donegate.core.objects import Data, Obj
from donegate.goal.charts import Chart
from donegate.goal.commands import Materials
from donegate.goal.scope import PreviewedChange


class Submission(Data):
    materials: Materials
    digest: str = Field("", description="Of the whole submit, to tell a repeat from a reused request id")


class SuppliedObject(Data):
    obj: Obj
    source: str
    adaptable: bool = Field(False, description="The person has approved that the agent alters it")

    @property
    def file(self) -> str:
        return self.source.rpartition(":")[0]


class WorkOrder(Data):
    manifests: tuple[SuppliedObject, ...] = Field((), description="To apply as written")
    chart: Chart | None = None
    chart_since: int = Field(0, description="The revision with which this chart and its values came")
    files: dict[str, str] = Field({}, description="For models to read")
    workspace: dict[str, str] = Field(default_factory=dict)
    digest_key: str = Field("", description="Keeps the public digests of changes from giving a Secret away")


class PreviewRequest(Data):
    order: str


class Preview(Data):
    """The worker's answer. One too large for a message is left in the private store, under `stored`."""

    changes: tuple[PreviewedChange, ...] = ()
    rendered: tuple[SuppliedObject, ...] = Field(
        (), description="The chart's objects, masked and without hooks"
    )
    next_release_revision: int = 0
    stored: str | None = None


def learn_order(order: WorkOrder) -> None:
    """Teaches masking the secrets in a goal's manifests, attached files and chart values."""
    for item in order.manifests:
        learn(item.obj)
    with_objects = {item.file for item in order.manifests}
    texts = {name: text for name, text in order.files.items() if name not in with_objects}
    if order.chart:
        texts |= order.chart.values
        texts["--set"] = "\n".join(line for lines in order.chart.set.values() for line in lines)
    for name, text in texts.items():
        mask_file(name, text)
