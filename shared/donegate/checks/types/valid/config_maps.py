"""Finds and validates the entries of a ConfigMap that have a known format."""

import json
import re
from collections.abc import Iterator
from typing import Literal

from donegate.checks.scan import Scan, labels_of
from donegate.checks.types.valid import dashboards, rules
from donegate.core.objects import MASK, Obj
from donegate.core.yaml import NotYaml, parse
from donegate.errors import BadInput
from donegate.k8s.field_path import FieldPath

Format = Literal["dashboard", "rules", "json", "yaml"]

_DASHBOARD = re.compile(r'"(schemaVersion|targets)"')
_TEMPLATE = re.compile(r"\$\{?[A-Za-z_]|\{\{|\{%|<%|@[\w.]+@|%\w+%")
_RULE_FILE = re.compile(r"^groups:", re.MULTILINE)
_RULE = re.compile(r"^[ -]*(alert|record):", re.MULTILINE)
# Loki's rule files have the same shape, but another language.
_LOG_QUERY = re.compile(r"\}\s*\||count_over_time\(\s*\{|bytes_(rate|over_time)")


def documents(config_map: Obj) -> Iterator[tuple[Format, FieldPath]]:
    labels = labels_of(config_map)
    labelled = any(re.search("grafana.*dashboard", key) for key in labels)
    for key, entry in FieldPath(config_map)["data"].entries():
        text = entry.text
        if key.endswith(".json"):
            is_dashboard = labelled or ('"panels"' in text and _DASHBOARD.search(text))
            yield "dashboard" if is_dashboard else "json", entry
        elif labelled and text.lstrip().startswith("{"):
            yield "dashboard", entry
        elif key.endswith((".yaml", ".yml", "rules")) and "loki_rule" not in labels and _is_rule_file(text):
            yield "rules", entry
        elif key.endswith((".yaml", ".yml")):
            yield "yaml", entry


def _is_rule_file(text: str) -> bool:
    return bool(_RULE_FILE.search(text) and _RULE.search(text) and not _LOG_QUERY.search(text))


def inspect(scan: Scan) -> None:
    for form, entry in documents(scan.root.mapping):
        validate = _yaml if form in ("rules", "yaml") else _json
        validate(scan, entry, form)


def _yaml(scan: Scan, entry: FieldPath, form: Format) -> None:
    try:
        parsed = parse(entry.text, "line")
    except BadInput as error:
        # Valid YAML that kubectl rejects, such as a list as a key, may suit another program.
        excused = not isinstance(error, NotYaml) or _TEMPLATE.search(entry.text)
        _unparsed(scan, entry, form, error.message.replace(":", " ", 1), bool(excused))
        return
    for document in parsed if form == "rules" else ():
        rules.inspect(scan, FieldPath(document.value, entry.path)["groups"], from_file=True)


def _json(scan: Scan, entry: FieldPath, form: Format) -> None:
    try:
        value = json.loads(entry.text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        _unparsed(scan, entry, form, str(error), _is_another_dialect(entry.text, str(error)))
        return
    if form == "dashboard":
        if not entry.path.endswith(".json"):
            scan.report("valid/dashboard-key", entry, "a key that ends in .json", "another key")
        dashboards.inspect(scan, FieldPath(value, entry.path))


def _is_another_dialect(text: str, error: str) -> bool:
    """Returns whether a .json file is empty, a template, JSON with comments or JSON Lines."""
    comments = re.search(r"^[ \t]*(//|/\*|#)|\s//\s", text, re.MULTILINE)
    lines = error.startswith("Extra data") and re.search(r"\}[ \r]*\n\s*\{", text)
    return bool(comments or lines or _TEMPLATE.search(text) or not text.strip())


def _unparsed(scan: Scan, entry: FieldPath, form: Format, problem: str, excused: bool) -> None:
    """Reports a parse error. If the file's consumer is unknown, only a clear mistake fails."""
    masked = MASK in entry.text
    if form in ("json", "yaml") and (excused or masked):
        scan.notes.append(f"{scan.ref}: {entry.path} is not plain {form.upper()}, and was not verified")
    elif masked:
        scan.unknowns.append(f"{scan.ref}: {entry.path} does not parse once its secrets are masked")
    else:
        language = "YAML" if form in ("rules", "yaml") else "JSON"
        scan.report("valid/syntax", entry, f"valid {language}", problem)
