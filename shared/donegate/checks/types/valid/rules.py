"""Validates Prometheus rule groups. One bad rule makes Prometheus reject the whole file."""

import re

from donegate.checks.scan import Scan, suggest
from donegate.checks.types.valid.promql import promql_problem, quoted, report_problem
from donegate.checks.types.valid.templates import template_problem
from donegate.k8s.field_path import FieldPath

_DURATION = re.compile(r"0|(\d+y)?(\d+w)?(\d+d)?(\d+h)?(\d+m)?(\d+s)?(\d+ms)?")
_ALERT_ONLY = ("for", "keep_firing_for", "annotations")
_FIELDS = ("alert", "record", "expr", "labels", *_ALERT_ONLY)


def inspect(scan: Scan, groups: FieldPath, *, from_file: bool = False) -> None:
    if not any(rule for group in groups for rule in group["rules"]):
        scan.report("valid/no-rules", groups, "at least one rule", "none")
    names: set[str] = set()
    for group in groups:
        name = group["name"]
        if not name.text or name.text in names:
            found = f"{name.text} twice" if name.text else "none"
            scan.report("valid/group-name", name, "a unique name", found)
        names.add(name.text)
        _durations(scan, group["interval"], group["query_offset"])
        for rule in group["rules"]:
            _shape(scan, rule, from_file)
            _query(scan, rule["expr"])
            _durations(scan, rule["for"], rule["keep_firing_for"])
            _templates(scan, rule, from_file)


def _shape(scan: Scan, rule: FieldPath, from_file: bool) -> None:
    if bool(rule["alert"].text) == bool(rule["record"].text):
        found = "both" if rule["alert"] else "neither"
        scan.report("valid/rule-fields", rule, "either alert or record", found)
    for key, field in rule.entries():
        # Other rulers, which read files of this shape, have more fields.
        if key not in _FIELDS and not from_file:
            scan.report("valid/rule-fields", field, "a known field", key + suggest(key, _FIELDS))
        elif key in _ALERT_ONLY and field and rule["record"] and field.text not in ("0", "0s", "0m"):
            scan.report("valid/rule-fields", field, "an alert", f"a recording rule, which takes no {key}")
    if re.search(r"[{}\s]", rule["record"].text):
        scan.report("valid/metric-name", rule["record"], "a metric name", quoted(rule["record"].text))


def _query(scan: Scan, expr: FieldPath) -> None:
    if not expr.text.strip():
        scan.report("valid/promql", expr, "a PromQL query", "none")
    elif problem := promql_problem(expr.text, instant=True):
        report_problem(scan, expr, problem)


def _durations(scan: Scan, *fields: FieldPath) -> None:
    for field in fields:
        if not _DURATION.fullmatch(field.text):
            scan.report("valid/duration", field, "a duration such as 5m or 1h30m", quoted(field.text))


def _templates(scan: Scan, rule: FieldPath, from_file: bool) -> None:
    if not rule["alert"]:
        return
    for _, text in (*rule["labels"].entries(), *rule["annotations"].entries()):
        if problem := template_problem(text.text, any_function=from_file):
            scan.report(
                "valid/alert-template", text, "a valid template", f"{problem}, in {quoted(text.text)}"
            )
