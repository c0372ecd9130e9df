"""Reads what the person names on the command line into what a command carries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from donegate.core.payloads import build
from donegate.errors import BadInput
from donegate.goal.commands import Materials
from donegate.manifests.files import read_paths
from donegate.verify.parameters import names_in
from donegate.verify.rubric_file import Rubric, read_rubric
from donegate_cli.goals.charts import ChartOptions, read_chart


@dataclass(frozen=True)
class Given:
    files: list[str]
    rubric: str | None = None
    parameters: list[str] = field(default_factory=list)
    workspace: str | None = None
    chart: ChartOptions = field(default_factory=ChartOptions)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From a command's parsed options. It need not have all of them."""
        return cls(
            files=list(options.get("files") or ()),
            rubric=options.get("rubric"),
            parameters=list(options.get("parameters") or ()),
            workspace=options.get("workspace"),
            chart=ChartOptions.of(options),
        )


def pairs(flag: str, assignments: list[str]) -> dict[str, str]:
    if wrong := [text for text in assignments if "=" not in text]:
        raise BadInput(f"{flag} takes NAME=VALUE, not {wrong[0]!r}")
    return dict(text.split("=", 1) for text in assignments)


def rubric_in(path: str, namespace: str | None = None) -> Rubric:
    name, text = _rubric_file(path)
    return read_rubric(text, name, namespace=namespace, default_namespace=None)


def _rubric_file(path: str) -> tuple[str, str]:
    if Path(path).is_dir():
        raise BadInput(f"{path} is a folder, and a rubric is one file")
    return read_paths([path]).popitem()


def _rubric_and_other_assignments(given: Given, namespace: str | None) -> tuple[Rubric | None, list[str]]:
    """Beside a chart, --set fills in the names that the rubric has, and the rest are the chart's values."""
    if not given.rubric:
        return None, given.parameters
    name, text = _rubric_file(given.rubric)
    names = names_in(text)
    others = [one for one in given.parameters if given.chart.name and one.partition("=")[0] not in names]
    parameters = pairs("--set", [one for one in given.parameters if one not in others])
    return read_rubric(text, name, namespace=namespace, default_namespace=None, parameters=parameters), others


async def read(given: Given, namespace: str | None) -> tuple[Materials, Rubric | None]:
    rubric, for_chart = _rubric_and_other_assignments(given, namespace)
    workspace = {}
    if given.workspace:
        from donegate.tools.workspace import snapshot_workspace

        workspace = snapshot_workspace(given.workspace)
    fields = {
        "files": read_paths(given.files) if given.files else {},
        "workspace": workspace,
        "chart": await read_chart(given.chart, for_chart),
        "criteria": rubric.criteria if rubric else None,
    }
    return build(Materials, fields), rubric
