"""Validates PromQL."""

import re

import promql_parser

from donegate.checks.scan import Scan
from donegate.core.objects import MASK
from donegate.k8s.field_path import FieldPath

# The parser is recursive native code, so a huge query would crash the process.
_MAX_LENGTH = 50_000
_MAX_OPERATORS = 1000
STRING = re.compile(r'"(?:[^"\\]|\\.)*"|\'(?:[^\'\\]|\\.)*\'|`[^`]*`')
_OPERATOR = re.compile(r"[-+*/%^(<>\[]|[=!]=|\b(?:and|or|unless|atan2)\b", re.IGNORECASE)
# Prometheus 2 has this function, which Prometheus 3 renamed.
_RENAMED = re.compile(r"\bholt_winters(?=\s*\()")


def promql_problem(query: str, *, instant: bool = False) -> str | None:
    """Returns why the query is invalid. With `instant`, it must also give an instant vector or a scalar."""
    if len(query) > _MAX_LENGTH or len(_OPERATOR.findall(STRING.sub("", query))) > _MAX_OPERATORS:
        return f"more than the limit of {_MAX_LENGTH:,} characters or {_MAX_OPERATORS:,} operators"
    try:
        parsed = promql_parser.parse(_RENAMED.sub("double_exponential_smoothing", query))
    except ValueError as error:
        return str(error)
    while isinstance(parsed, promql_parser.ParenExpr):
        parsed = parsed.expr
    if instant and isinstance(parsed, promql_parser.MatrixSelector | promql_parser.SubqueryExpr):
        return "a range vector, where a rule needs an instant vector"
    if instant and isinstance(parsed, promql_parser.StringLiteral):
        return "a string, where a rule needs an instant vector"
    return None


def report_problem(scan: Scan, expr: FieldPath, problem: str) -> None:
    """Reports an invalid query. If masking may have broken it, the result is unknown."""
    if MASK in STRING.sub("", expr.text):
        scan.unknowns.append(f"{scan.ref}: {expr.path} does not parse once its secrets are masked")
    else:
        scan.report("valid/promql", expr, "valid PromQL", f"{problem}, in {quoted(expr.text)}")


def quoted(query: str) -> str:
    words = " ".join(query.split())
    return f"`{words[:160]}{'...' if len(words) > 160 else ''}`"
