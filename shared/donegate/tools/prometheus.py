"""The `promql` tool: runs an instant query at the configured URL or through a Service."""

import json

from pydantic import Field

from donegate.cluster.reader import Reader
from donegate.core.objects import Obj
from donegate.errors import BadInput
from donegate.tools.results import Arguments, outage_as_tool_error, paged, shortened

_QUERY = "/api/v1/query"


class Query(Arguments):
    query: str


class QueryThroughService(Query):
    service: str = Field(description="namespace/name:port")


async def query_address(reader: Reader, url: str, request: Query) -> str:
    with outage_as_tool_error():
        return _result(*await reader.fetch(url.rstrip("/") + _QUERY, {"query": request.query}), request.page)


async def query_service(reader: Reader, namespace: str, request: QueryThroughService) -> str:
    scope, _, address = request.service.rpartition("/")
    name, _, port = address.partition(":")
    with outage_as_tool_error():
        answer = await reader.proxy_get(
            scope or namespace, name, port or 9090, _QUERY, {"query": request.query}
        )
    return _result(*answer, request.page)


def _result(status: int, text: str, page: int | None) -> str:
    try:
        data = json.loads(text)["data"]
        if data["resultType"] in ("scalar", "string"):
            return paged(data["result"][1], page)
        lines = [f"# {len(data['result'])} series", *map(_series, data["result"])]
    except ValueError, KeyError, TypeError:
        raise BadInput(f"Prometheus answered {status}:\n{paged(shortened(text), 1)}") from None
    return paged("\n".join(lines), page)


def _series(series: Obj) -> str:
    labels = dict(series["metric"])
    name = labels.pop("__name__", "")
    samples = series.get("values") or [series.get("value") or series.get("histogram") or ("", "")]
    pairs = ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items())
    return f"{name}{{{pairs}}} {' '.join(str(value) for _, value in samples)}"
