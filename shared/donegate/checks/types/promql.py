"""`promql`: a query answers as expected. An empty answer is a failure unless it was asked for."""

import json
import math

import promql_parser

from donegate.checks.cluster_view import CheckResult, Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.probes import HttpProbe, UrlProbe
from donegate.checks.results import MAX_FINDINGS, shorten
from donegate.checks.types.http import service_port
from donegate.core.objects import Obj
from donegate.criteria.check_types import Promql
from donegate.criteria.outcomes import Finding

_COMPARISONS = ("==", "!=", ">", "<", ">=", "<=")


def promql(check: Promql, scene: CheckContext) -> CheckResult:
    samples = _samples(*_query(check, scene))
    query = shorten(check.query)
    if not samples:
        if check.empty:
            return CheckResult("ok", f"{query} returns nothing")
        finding = Finding(object=query, wanted="at least one series", found="no series")
        return CheckResult("waiting", f"{query} returns no series", (finding,))
    wanted = "no series" if check.empty else check.expect or "a value other than 0"
    filters = _is_filter(check.query)
    findings = [
        Finding(object=_series(labels), wanted=wanted, found=f"{value:g}")
        for labels, value in samples
        if not _holds(check, labels, value, filters, scene)
    ]
    if not findings:
        return CheckResult("ok", f"{query} returns {len(samples)} series, as expected")
    reason = f"{query}: {findings[0].object} is {findings[0].found}, but {wanted} is wanted"
    return CheckResult("waiting", reason, tuple(findings[:MAX_FINDINGS]))


def _query(check: Promql, scene: CheckContext) -> tuple[int, str]:
    params, namespace = (("query", check.query),), check.namespace or ""
    if check.service:
        service = scene.get("Service", namespace, check.service, "v1")
        port = service and service_port(service, check.port)
        if not port:
            raise Unreadable(f"Prometheus' Service {namespace}/{check.service}, or its port, is not found")
        return scene.ask(HttpProbe(namespace, check.service, port, "/api/v1/query", params))
    if url := scene.goal.settings.prometheus_url:
        return scene.ask(UrlProbe(f"{url.rstrip('/')}/api/v1/query", params))
    raise Unreadable("no Prometheus to ask: name its `service`, or set DONEGATE_PROMETHEUS_URL")


def _samples(status: int, body: str) -> list[tuple[Obj, float]]:
    try:
        data = json.loads(body)["data"]
        if data["resultType"] == "scalar":
            return [({}, float(data["result"][1]))]
        return [
            (series["metric"], float(value))
            for series in data["result"]
            for _, value in series.get("values") or [series["value"]]
        ]
    except ValueError, LookupError, TypeError, AttributeError:
        raise Unreadable(f"Prometheus gave no numbers. It answered {status}: {shorten(body)}") from None


def _holds(check: Promql, labels: Obj, value: float, filters: bool, scene: CheckContext) -> bool:
    if check.empty or math.isnan(value):
        return False
    if not check.expect:
        return filters or value != 0
    truth = scene.evaluate(check.expect, value=value, labels=labels)
    if truth.answer == "unknown":
        raise Unreadable(f"the expression {truth.detail}")
    return truth.answer == "true"


def _is_filter(query: str) -> bool:
    """`errors == 0` holds by returning series at all, whose value is then 0."""
    try:
        node = promql_parser.parse(query)
    except ValueError:
        return False
    while True:
        if isinstance(node, promql_parser.ParenExpr):
            node = node.expr
        elif not isinstance(node, promql_parser.BinaryExpr):
            return False
        elif str(node.op) in ("and", "unless"):
            node = node.lhs
        else:
            return str(node.op) in _COMPARISONS and not (node.modifier and node.modifier.return_bool)


def _series(labels: Obj) -> str:
    pairs = ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items() if key != "__name__")
    return shorten(f"{labels.get('__name__', '')}{{{pairs}}}")
