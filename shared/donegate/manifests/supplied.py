"""A work order's manifests and chart, placed on the cluster that they are for."""

from base64 import urlsafe_b64decode
from collections.abc import Iterable
from functools import reduce
from typing import Any

from donegate.cluster.helm.chart import Chart as Archive
from donegate.errors import BadInput
from donegate.goal.charts import Chart
from donegate.goal.events import Opened
from donegate.goal.work_order import Supplied
from donegate.manifests.place import FindKind, Placed, place
from donegate.manifests.read import Manifest
from donegate.manifests.yaml import parse
from donegate.objects import Obj


async def place_supplied(supplied: Iterable[Supplied], find_kind: FindKind, goal: Opened) -> list[Placed]:
    asked = goal.namespace if goal.namespace_given else None
    return await place(
        [Manifest(item.obj, item.source) for item in supplied], find_kind, asked, goal.namespace
    )


def archive_of(chart: Chart) -> Archive:
    return Archive(name=chart.name, version=chart.version, archive=urlsafe_b64decode(chart.archive))


def values_of(chart: Chart) -> Obj:
    layers = [(name, document.value) for name, text in chart.values.items() for document in parse(text, name)]
    for name, values in layers:
        if not isinstance(values, dict):
            raise BadInput(f"{name}: a chart's values are a mapping")
    merged: Obj = reduce(_overlay, (values for _, values in layers), {})
    return merged


def _overlay(lower: Any, upper: Any) -> Any:
    if not (isinstance(lower, dict) and isinstance(upper, dict)):
        return upper
    return lower | {key: _overlay(lower.get(key), value) for key, value in upper.items()}
