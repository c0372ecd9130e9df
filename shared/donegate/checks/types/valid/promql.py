"""Whether text is PromQL."""

import re

import promql_parser

from donegate.checks.inspection import Inspection
from donegate.core.objects import MASK
from donegate.k8s.field_path import FieldPath

# The parser is native code that recurses: an absurd query would take the whole process down.
_MAX_LENGTH = 50_000
_MAX_OPERATORS = 1000
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"|\'(?:[^\'\\]|\\.)*\'|`[^`]*`')
_OPERATOR = re.compile(r"[-+*/%^(<>\[]|[=!]=|\b(?:and|or|unless|atan2)\b", re.IGNORECASE)
# Prometheus 2 has this function, which Prometheus 3 renamed.
_RENAMED = re.compile(r"\bholt_winters(?=\s*\()")


def promql_problem(query: str, *, instant: bool = False) -> str | None:
    """With `instant`, the query must also give what a rule can store: a vector or a number."""
    if len(query) > _MAX_LENGTH or len(_OPERATOR.findall(_STRING.sub("", query))) > _MAX_OPERATORS:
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


def report_problem(look: Inspection, expr: FieldPath, problem: str) -> None:
    """Masking may be what broke the query, so a masked one is not the author's fault."""
    if MASK in _STRING.sub("", expr.text):
        look.unknowns.append(f"{look.ref}: {expr.path} does not parse once its secrets are masked")
    else:
        look.fault(expr, "valid PromQL", f"{problem}, in {quoted(expr.text)}")


def quoted(query: str) -> str:
    words = " ".join(query.split())
    return f"`{words[:160]}{'...' if len(words) > 160 else ''}`"
