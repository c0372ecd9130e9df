"""Assembles the read-only tools. Their descriptions are sent on every turn, so they are short."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from donegate.cluster.helm.chart import ChartSource
from donegate.cluster.helm.reader import HelmReader
from donegate.cluster.reader import Reader
from donegate.llm.tools import Tool
from donegate.tools.charts import ShowValues, show_values
from donegate.tools.describe import Describe, describe
from donegate.tools.files import Files, ReadFile, Search
from donegate.tools.get import Get, get
from donegate.tools.logs import Logs, logs
from donegate.tools.prometheus import Query, QueryThroughService, query_address, query_service
from donegate.tools.schema import Schema, schema

Run = Callable[[Reader, str, Any], Awaitable[str]]


def read_tools(
    reader: Reader,
    namespace: str,
    *,
    files: Mapping[str, str] = {},
    workspace: Mapping[str, str] = {},
    prometheus_url: str | None = None,
    helm: HelmReader | None = None,
    charts: Mapping[str, ChartSource] = {},
) -> list[Tool]:
    """Return the tools that these inputs allow. `namespace` is the default for every call."""
    tool = partial(Tool, read_only=True)
    masked = partial(_with_secrets, reader, namespace)
    texts = Files({**workspace, **files})
    tools = [
        tool("get", "List as a table, or one object as YAML.", Get, partial(masked, get)),
        tool(
            "describe",
            "An object with its events, pods and failing logs.",
            Describe,
            partial(masked, describe),
        ),
        tool("logs", "A pod's log.", Logs, partial(masked, logs)),
        tool("schema", "A kind's fields.", Schema, partial(schema, reader)),
    ]
    if prometheus_url:
        run = partial(query_address, reader, prometheus_url)
        tools.append(tool("promql", "Query Prometheus.", Query, run))
    else:
        run = partial(query_service, reader, namespace)
        tools.append(tool("promql", "Query Prometheus.", QueryThroughService, run))
    if files or workspace:
        tools.append(tool("read_file", "An attached or workspace file.", ReadFile, texts.read))
    if workspace:
        tools.append(tool("search", "Search the workspace.", Search, texts.search))
    if helm:
        show = partial(show_values, helm, charts)
        tools.append(tool("helm_values", "A chart's default values.", ShowValues, show))
    return tools


async def _with_secrets(reader: Reader, default_namespace: str, run: Run, request: Any) -> str:
    """Run a tool after reading the namespace's Secrets, so that masking does not depend on earlier calls."""
    namespace = getattr(request, "namespace", None)
    await reader.learn_secrets_in(default_namespace if namespace in (None, "", "*") else namespace)
    return await run(reader, default_namespace, request)
