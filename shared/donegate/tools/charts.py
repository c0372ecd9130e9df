"""The `helm_values` tool: shows a chart's default values."""

from collections.abc import Mapping

from pydantic import Field, ValidationError

from donegate.cluster.helm.chart import ChartSource
from donegate.cluster.helm.reader import HelmReader
from donegate.core.objects import Obj, dig
from donegate.core.yaml import dump, parse
from donegate.errors import BadInput
from donegate.tools.results import Arguments, outage_as_tool_error, paged


class ShowValues(Arguments):
    chart: str = Field(description="Name in repo, or oci://…")
    repo: str | None = Field(None, description="URL")
    version: str | None = None
    path: str | None = Field(None, description="auth.tls")


def chart_named(
    name: str, repo: str | None, version: str | None, attached: Mapping[str, ChartSource]
) -> ChartSource:
    if not repo and name in attached:
        return attached[name]
    try:
        return ChartSource(name=name, repo=repo, version=version)
    except ValidationError as error:
        raise BadInput(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


async def show_values(helm: HelmReader, attached: Mapping[str, ChartSource], request: ShowValues) -> str:
    # The model may have invented the repository, so a retry would not help.
    with outage_as_tool_error():
        text = await helm.show_values(chart_named(request.chart, request.repo, request.version, attached))
    if request.path:
        values: Obj = next((document.value for document in parse(text, "values.yaml")), {})
        part = dig(values, *request.path.split("."))
        if part is None:
            raise BadInput(f"The chart has no value at {request.path}. Its top keys: {', '.join(values)}")
        text = dump(part)
    return paged(text, request.page)
