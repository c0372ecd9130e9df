"""Validates Grafana dashboards: their panels, variables and Prometheus queries."""

import re
from collections.abc import Iterator
from itertools import islice, product

from donegate.checks.scan import Scan, suggest
from donegate.checks.types.valid.promql import STRING, promql_problem, report_problem
from donegate.k8s.field_path import FieldPath

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)[^{}]*\}|\[\[(\w+)(?::\w+)?\]\]")
_STRING_OR_COMMENT = re.compile(f"{STRING.pattern}|#.*")
_OTHER_LANGUAGE = re.compile(r"loki|logs|tempo|metricsql|victoria|elastic|graphite|influx", re.IGNORECASE)
_LOG_PIPELINE = re.compile(r"\}\s*(\||![=~]\s*\"\")")
# A variable may hold a name, a number, a function, an operator, a matcher or nothing.
_SAMPLE_VALUES = ("x", "1", "sum", "rate", ">", 'x="x"', "", "5m", "=")
_MAX_GUESSES = 800
# $1 and named groups belong to label_replace, and names that begin with __ to Grafana.
_NOT_DECLARED = re.compile(r"\d|__|interval$|timeFilter$")
_NUMERIC = re.compile(r"__(from|to|range_m?s|(rate_)?interval_ms)")


def inspect(scan: Scan, dashboard: FieldPath) -> None:
    if not isinstance(dashboard.value, dict):
        scan.report("valid/dashboard-format", dashboard, "a JSON object", "another JSON value")
        return
    if dashboard["spec"] and dashboard["apiVersion"]:
        dashboard = dashboard["spec"]
    elif dashboard["dashboard"] and not dashboard["title"]:
        scan.report("valid/dashboard-format", dashboard, "the dashboard itself", "the HTTP API's wrapper")
        return
    if not dashboard["title"].text.strip():
        scan.report("valid/dashboard-title", dashboard["title"], "a title, as Grafana requires", "none")
    if dashboard["elements"]:
        scan.notes.append(f"{scan.ref}: the panels of a version 2 dashboard were not verified")
        return
    panels = list(_panels(dashboard))
    if not panels:
        scan.report("valid/dashboard-panels", dashboard["panels"], "a list of at least one panel", "none")
    declared = (*dashboard.at("templating.list"), *dashboard["__inputs"])
    variables = {variable["name"].text: variable for variable in declared}
    for panel in panels:
        if not (panel["type"].text or panel["libraryPanel"] or panel["targets"]):
            scan.report("valid/dashboard-panels", panel, "a panel with a type", "none")
        _data_source(scan, panel["datasource"], variables)
        for target in panel["targets"]:
            source = target["datasource"] or panel["datasource"]
            if target["expr"].text.strip() and not target["hide"] and _is_prometheus(source, variables):
                _query(scan, target["expr"], variables)


def _panels(holder: FieldPath) -> Iterator[FieldPath]:
    """Yields every panel, including those in collapsed rows and in the rows of Grafana 4."""
    pending = [*holder["panels"], *(panel for row in holder["rows"] for panel in row["panels"])]
    for panel in pending:
        pending.extend(panel["panels"])
        yield panel


def _data_source(scan: Scan, source: FieldPath, variables: dict[str, FieldPath]) -> None:
    used = _VARIABLE.fullmatch(source["uid"].text or source.text)
    if not used:
        return
    name = _name(used)
    if name not in variables:
        scan.not_found("valid/dashboard-variable", source, f"variable {name}", suggest(name, variables))
    elif variables[name]["pluginId"]:
        found = f"the import input {name}, which file provisioning does not fill in"
        scan.warn("valid/dashboard-input", source, "a data source or a dashboard variable", found)


def _is_prometheus(source: FieldPath, variables: dict[str, FieldPath]) -> bool:
    if source["type"].text not in ("", "datasource"):
        return "prometheus" in source["type"].text
    name = source["uid"].text or source.text
    used = _VARIABLE.fullmatch(name)
    if used and (variable := variables.get(_name(used))):
        name = variable["query"].text or variable["pluginId"].text
    return not _OTHER_LANGUAGE.search(name)


def _name(use: re.Match[str]) -> str:
    return use[1] or use[2] or use[3]


def _query(scan: Scan, expr: FieldPath, variables: dict[str, FieldPath]) -> None:
    # Within a string a variable cannot change the syntax.
    query = _STRING_OR_COMMENT.sub(_without_variables, expr.text)
    if _LOG_PIPELINE.search(_STRING_OR_COMMENT.sub('""', query)):
        return
    for use in _VARIABLE.finditer(_STRING_OR_COMMENT.sub(_without_comment, expr.text)):
        name = _name(use)
        if name not in variables and not _NOT_DECLARED.match(name) and f"<{name}>" not in expr.text:
            scan.not_found("valid/dashboard-variable", expr, f"variable {name}", suggest(name, variables))
            return
    problems = (promql_problem(guess) for guess in _filled_in(query))
    problem = next(problems)
    if problem and all(problems):
        report_problem(scan, expr, problem)


def _without_comment(found: re.Match[str]) -> str:
    return "" if found[0][0] == "#" else found[0]


def _without_variables(found: re.Match[str]) -> str:
    return _VARIABLE.sub("x", _without_comment(found))


def _filled_in(query: str) -> Iterator[str]:
    """Yields the query with each plausible value for its variables, the most likely first."""
    query = re.sub(r"\[\[(\w+)(?::\w+)?\]\]", r"${\1}", query)
    query = re.sub(r"\[[^\[\]]*\]|\boffset\s+-?\$[\w{}:]+", _durations, query)
    query = _VARIABLE.sub(lambda use: "1" if _NUMERIC.fullmatch(_name(use)) else use[0], query)
    names = list(dict.fromkeys(map(_name, _VARIABLE.finditer(query))))
    for width in (2, len(_SAMPLE_VALUES)):
        for values in islice(product(_SAMPLE_VALUES[:width], repeat=len(names)), _MAX_GUESSES):
            yield _with_values(query, dict(zip(names, values, strict=True)))


def _with_values(query: str, values: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda use: values[_name(use)], query)


def _durations(found: re.Match[str]) -> str:
    """Fills in a range: `[$window]` takes a duration, and `[${seconds}s]` a number."""
    return _VARIABLE.sub(lambda use: "5" if found[0][use.end() :][:1].isalpha() else "5m", found[0])
