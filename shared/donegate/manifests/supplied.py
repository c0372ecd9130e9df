"""A work order's manifests and chart, placed on the cluster that they are for."""

from base64 import urlsafe_b64decode
from collections.abc import Iterable

from donegate.cluster.helm.chart import ChartSource as Archive
from donegate.core.objects import Obj
from donegate.core.yaml import parse
from donegate.errors import BadInput
from donegate.goal.charts import Chart
from donegate.goal.events import OpeningEvent
from donegate.goal.work_order import SuppliedObject
from donegate.manifests.place import FindKind, Placed, place
from donegate.manifests.read import Manifest


async def place_supplied(
    supplied: Iterable[SuppliedObject], find_kind: FindKind, goal: OpeningEvent
) -> list[Placed]:
    asked = goal.namespace if goal.namespace_given else None
    return await place(
        [Manifest(item.obj, item.source) for item in supplied], find_kind, asked, goal.namespace
    )


def archive_of(chart: Chart) -> Archive:
    return Archive(name=chart.name, version=chart.version, archive=urlsafe_b64decode(chart.archive))


def values_of(chart: Chart) -> list[Obj]:
    """Each document of its values files. Raises BadInput for one that Helm could not read."""
    layers = []
    for name, text in chart.values.items():
        for document in parse(text, name, last_key_wins=True):
            if not isinstance(document.value, dict):
                raise BadInput(f"{name}: a chart's values are a mapping")
            layers.append(document.value)
    return layers
