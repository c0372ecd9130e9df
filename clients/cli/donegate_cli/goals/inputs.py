"""Reads the files, rubric, workspace and chart that the command line names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from donegate.core.payloads import build
from donegate.criteria.criterion import Criterion
from donegate.errors import BadInput
from donegate.goal.commands import Materials
from donegate.verify.parameters import parameter_names
from donegate.verify.rubric_file import Rubric, read_rubric
from donegate_cli.goals.charts import ChartOptions, read_chart
from donegate_cli.input_files import read_paths


@dataclass(frozen=True)
class InputOptions:
    files: list[str]
    rubric: str | None = None
    parameters: list[str] = field(default_factory=list)
    workspace: str | None = None
    chart: ChartOptions = field(default_factory=ChartOptions)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Takes a command's parsed options. Any of them may be absent."""
        return cls(
            files=list(options.get("files") or ()),
            rubric=options.get("rubric"),
            parameters=list(options.get("parameters") or ()),
            workspace=options.get("workspace"),
            chart=ChartOptions.of(options),
        )


def parse_assignments(flag: str, assignments: list[str]) -> dict[str, str]:
    if wrong := [text for text in assignments if "=" not in text]:
        raise BadInput(f"{flag} takes NAME=VALUE, not {wrong[0]!r}")
    return dict(text.split("=", 1) for text in assignments)


def read_criteria(path: str) -> tuple[Criterion, ...]:
    name, text = _rubric_file(path)
    return read_rubric(text, name, default_namespace=None).criteria


def _rubric_file(path: str) -> tuple[str, str]:
    if Path(path).is_dir():
        raise BadInput(f"{path} is a folder, and a rubric is one file")
    return read_paths([path]).popitem()


def _rubric_and_chart_values(sources: InputOptions, namespace: str | None) -> tuple[Rubric | None, list[str]]:
    """Splits --set: the rubric takes the parameters that it uses, and a chart takes the rest."""
    if not sources.rubric:
        return None, sources.parameters
    name, text = _rubric_file(sources.rubric)
    names = parameter_names(text)
    others = [one for one in sources.parameters if sources.chart.name and one.partition("=")[0] not in names]
    parameters = parse_assignments("--set", [one for one in sources.parameters if one not in others])
    return read_rubric(text, name, namespace=namespace, default_namespace=None, parameters=parameters), others


async def read(sources: InputOptions, namespace: str | None) -> tuple[Materials, Rubric | None]:
    rubric, for_chart = _rubric_and_chart_values(sources, namespace)
    workspace = {}
    if sources.workspace:
        from donegate.tools.workspace import snapshot_workspace

        workspace = snapshot_workspace(sources.workspace)
    fields = {
        "files": read_paths(sources.files) if sources.files else {},
        "workspace": workspace,
        "chart": await read_chart(sources.chart, for_chart),
        "criteria": rubric.criteria if rubric else None,
    }
    return build(Materials, fields), rubric
