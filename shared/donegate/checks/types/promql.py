"""`promql`: a query returns the expected series. An empty result fails, unless `empty` is set."""

import json
import math

import promql_parser

from donegate.checks.check_type import CelCompiler, CheckType
from donegate.checks.cluster_view import Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.probes import HttpProbe, UrlProbe
from donegate.checks.results import MAX_FINDINGS, CheckResult, shorten, waiting
from donegate.checks.types.http import service_port
from donegate.checks.types.valid.promql import promql_problem
from donegate.core.objects import Obj
from donegate.criteria.check_types import Promql
from donegate.criteria.outcomes import Finding

_COMPARISONS = ("==", "!=", ">", "<", ">=", "<=")


def promql(check: Promql, context: CheckContext) -> CheckResult:
    samples = _samples(*_query(check, context))
    query = shorten(check.query)
    if not samples:
        if check.empty:
            return CheckResult("ok", f"{query} returns nothing")
        return waiting("promql/no-series", query, "", "at least one series", "no series")
    wanted = "no series" if check.empty else check.expect or "a value other than 0"
    filters = _is_filter(check.query)
    findings = [
        Finding(rule="promql/value", object=_series(labels), wanted=wanted, found=f"{value:g}")
        for labels, value in samples
        if not _holds(check, labels, value, filters, context)
    ]
    if not findings:
        return CheckResult("ok", f"{query} returns {len(samples)} series, as expected")
    reason = f"{query}: {findings[0].object} is {findings[0].found}, expected {wanted}"
    return CheckResult("waiting", reason, tuple(findings[:MAX_FINDINGS]))


def _query(check: Promql, context: CheckContext) -> tuple[int, str]:
    params, namespace = (("query", check.query),), check.namespace or ""
    if check.service:
        service = context.get("Service", namespace, check.service, "v1")
        port = service and service_port(service, check.port)
        if not port:
            raise Unreadable(f"Prometheus Service {namespace}/{check.service} or its port not found")
        return context.ask(HttpProbe(namespace, check.service, port, "/api/v1/query", params))
    if url := context.goal.settings.prometheus_url:
        return context.ask(UrlProbe(f"{url.rstrip('/')}/api/v1/query", params))
    raise Unreadable("no Prometheus is configured: set `service` in the check, or DONEGATE_PROMETHEUS_URL")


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
        raise Unreadable(f"Prometheus returned no samples. It answered {status}: {shorten(body)}") from None


def _holds(check: Promql, labels: Obj, value: float, filters: bool, context: CheckContext) -> bool:
    if check.empty or math.isnan(value):
        return False
    if not check.expect:
        return filters or value != 0
    result = context.evaluate(check.expect, value=value, labels=labels)
    if result.answer == "unknown":
        raise Unreadable(f"the expression {result.detail}")
    return result.answer == "true"


def _is_filter(query: str) -> bool:
    """Returns whether the query is a comparison such as `errors == 0`, which holds if it returns series."""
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


def _validate(check: Promql, cel: CelCompiler) -> dict[str, str]:
    error = promql_problem(check.query)
    return {
        "query": f"not PromQL: {error}" if error else "",
        "expect": cel.compile_error(check.expect, "value", "labels") if check.expect else "",
    }


CHECK = CheckType(promql, _validate)
