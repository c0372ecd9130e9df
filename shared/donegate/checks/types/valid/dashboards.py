"""Grafana dashboards: their panels, and the Prometheus queries in those."""

import re
from collections.abc import Iterator
from itertools import islice, product

from donegate.checks.inspection import Inspection, suggest
from donegate.checks.types.valid.promql import promql_problem, report_problem
from donegate.k8s.field_path import FieldPath

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)[^{}]*\}|\[\[(\w+)(?::\w+)?\]\]")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|\'(?:[^\'\\]|\\.)*\'|`[^`]*`|#.*')
_OTHER_LANGUAGE = re.compile(r"loki|logs|tempo|metricsql|victoria|elastic|graphite|influx", re.IGNORECASE)
_LOG_PIPELINE = re.compile(r"\}\s*(\||![=~]\s*\"\")")
# A variable may hold a name, a number, a function, an operator, a matcher or nothing.
_STAND_INS = ("x", "1", "sum", "rate", ">", 'x="x"', "", "5m", "=")
_MAX_GUESSES = 800
# $1 and named groups belong to label_replace, and names that begin with __ to Grafana.
_NOT_DECLARED = re.compile(r"\d|__|interval$|timeFilter$")
_NUMERIC = re.compile(r"__(from|to|range_m?s|(rate_)?interval_ms)")


def inspect(look: Inspection, dashboard: FieldPath) -> None:
    if not isinstance(dashboard.value, dict):
        look.fault(dashboard, "a dashboard, which is a JSON object", "another JSON value")
        return
    if dashboard["spec"] and dashboard["apiVersion"]:
        dashboard = dashboard["spec"]
    elif dashboard["dashboard"] and not dashboard["title"]:
        look.fault(dashboard, "the dashboard itself", 'the HTTP API\'s {"dashboard": ...} wrapper')
        return
    if not dashboard["title"].text.strip():
        look.fault(dashboard["title"], "a title, without which Grafana does not load it", "none")
    if dashboard["elements"]:
        look.notes.append(f"{look.ref}: the panels of a version 2 dashboard were not verified")
        return
    panels = list(_panels(dashboard))
    if not panels:
        look.fault(dashboard["panels"], "a list of at least one panel", "none")
    variables = {
        each["name"].text: each for each in (*dashboard.at("templating.list"), *dashboard["__inputs"])
    }
    for panel in panels:
        if not (panel["type"].text or panel["libraryPanel"] or panel["targets"]):
            look.fault(panel, "a panel with a type", "none")
        _data_source(look, panel["datasource"], variables)
        for target in panel["targets"]:
            source = target["datasource"] or panel["datasource"]
            if target["expr"].text.strip() and not target["hide"] and _is_prometheus(source, variables):
                _query(look, target["expr"], variables)


def _panels(holder: FieldPath) -> Iterator[FieldPath]:
    """Collapsed rows hold panels, and so did all rows before Grafana 5."""
    pending = [*holder["panels"], *(panel for row in holder["rows"] for panel in row["panels"])]
    for panel in pending:
        pending.extend(panel["panels"])
        yield panel


def _data_source(look: Inspection, source: FieldPath, variables: dict[str, FieldPath]) -> None:
    if not (used := _VARIABLE.fullmatch(source["uid"].text or source.text)):
        return
    name = _name(used)
    if name not in variables:
        look.fault(source, f"a dashboard variable {name}", "none" + suggest(name, variables))
    elif variables[name]["pluginId"]:
        look.notes.append(f"{look.ref}: {name} is an import input, which file provisioning does not fill in")


def _is_prometheus(source: FieldPath, variables: dict[str, FieldPath]) -> bool:
    if source["type"].text not in ("", "datasource"):
        return "prometheus" in source["type"].text
    name = source["uid"].text or source.text
    if (used := _VARIABLE.fullmatch(name)) and (variable := variables.get(_name(used))):
        name = variable["query"].text or variable["pluginId"].text
    return not _OTHER_LANGUAGE.search(name)


def _name(use: re.Match[str]) -> str:
    return use[1] or use[2] or use[3]


def _query(look: Inspection, expr: FieldPath, variables: dict[str, FieldPath]) -> None:
    # Within a string a variable cannot change the syntax.
    query = _STRING_OR_COMMENT.sub(_without_variables, expr.text)
    if _LOG_PIPELINE.search(_STRING_OR_COMMENT.sub('""', query)):
        return
    for use in _VARIABLE.finditer(_STRING_OR_COMMENT.sub(_without_comment, expr.text)):
        name = _name(use)
        if name not in variables and not _NOT_DECLARED.match(name) and f"<{name}>" not in expr.text:
            look.fault(expr, f"a dashboard variable {name}", "none" + suggest(name, variables))
            return
    problems = (promql_problem(guess) for guess in _filled_in(query))
    if (problem := next(problems)) and all(problems):
        report_problem(look, expr, problem)


def _without_comment(found: re.Match[str]) -> str:
    return "" if found[0][0] == "#" else found[0]


def _without_variables(found: re.Match[str]) -> str:
    return _VARIABLE.sub("x", _without_comment(found))


def _filled_in(query: str) -> Iterator[str]:
    """The query with each plausible value for its variables, likeliest first."""
    query = re.sub(r"\[\[(\w+)(?::\w+)?\]\]", r"${\1}", query)
    query = re.sub(r"\[[^\[\]]*\]|\boffset\s+-?\$[\w{}:]+", _durations, query)
    query = _VARIABLE.sub(lambda use: "1" if _NUMERIC.fullmatch(_name(use)) else use[0], query)
    names = list(dict.fromkeys(map(_name, _VARIABLE.finditer(query))))
    for width in (2, len(_STAND_INS)):
        for values in islice(product(_STAND_INS[:width], repeat=len(names)), _MAX_GUESSES):
            yield _with_values(query, dict(zip(names, values, strict=True)))


def _with_values(query: str, values: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda use: values[_name(use)], query)


def _durations(found: re.Match[str]) -> str:
    """`[$window]` holds a duration, and `[${seconds}s]` a number."""
    return _VARIABLE.sub(lambda use: "5" if found[0][use.end() :][:1].isalpha() else "5m", found[0])
