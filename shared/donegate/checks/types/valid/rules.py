"""Prometheus' rule groups. One bad rule makes it refuse the whole file."""

import re

from donegate.checks.inspection import Inspection, suggest
from donegate.checks.types.valid.promql import promql_problem, quoted, report_problem
from donegate.checks.types.valid.templates import template_problem
from donegate.k8s.field_path import FieldPath

_DURATION = re.compile(r"0|(\d+y)?(\d+w)?(\d+d)?(\d+h)?(\d+m)?(\d+s)?(\d+ms)?")
_ALERT_ONLY = ("for", "keep_firing_for", "annotations")
_FIELDS = ("alert", "record", "expr", "labels", *_ALERT_ONLY)


def inspect(look: Inspection, groups: FieldPath, *, from_file: bool = False) -> None:
    if not any(rule for group in groups for rule in group["rules"]):
        look.fault(groups, "at least one rule", "none")
    names: set[str] = set()
    for group in groups:
        name = group["name"]
        if not name.text or name.text in names:
            look.fault(name, "a name that no other group has", f"{name.text} twice" if name.text else "none")
        names.add(name.text)
        _durations(look, group["interval"], group["query_offset"])
        for rule in group["rules"]:
            _shape(look, rule, from_file)
            _query(look, rule["expr"])
            _durations(look, rule["for"], rule["keep_firing_for"])
            _templates(look, rule, from_file)


def _shape(look: Inspection, rule: FieldPath, from_file: bool) -> None:
    if bool(rule["alert"].text) == bool(rule["record"].text):
        look.fault(rule, "either alert or record", "both" if rule["alert"] else "neither")
    for key, field in rule.entries():
        # Other rulers, which read files of this shape, have more fields.
        if key not in _FIELDS and not from_file:
            look.fault(field, "a field that rules have", key + suggest(key, _FIELDS))
        elif key in _ALERT_ONLY and field and rule["record"] and field.text not in ("0", "0s", "0m"):
            look.fault(field, "an alert", f"a recording rule, which takes no {key}")
    if re.search(r"[{}\s]", rule["record"].text):
        look.fault(rule["record"], "a metric name", quoted(rule["record"].text))


def _query(look: Inspection, expr: FieldPath) -> None:
    if not expr.text.strip():
        look.fault(expr, "a PromQL query", "none")
    elif problem := promql_problem(expr.text, instant=True):
        report_problem(look, expr, problem)


def _durations(look: Inspection, *fields: FieldPath) -> None:
    for field in fields:
        if not _DURATION.fullmatch(field.text):
            look.fault(field, "a duration such as 5m or 1h30m", quoted(field.text))


def _templates(look: Inspection, rule: FieldPath, from_file: bool) -> None:
    for _, text in (*rule["labels"].entries(), *rule["annotations"].entries()) if rule["alert"] else ():
        if problem := template_problem(text.text, any_function=from_file):
            look.fault(text, "a valid alert template", f"{problem}, in {quoted(text.text)}")
