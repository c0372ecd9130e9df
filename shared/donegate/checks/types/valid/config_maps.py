"""Which entries of a ConfigMap are meant for a reader that we know."""

import json
import re
from collections.abc import Iterator
from typing import Literal

from donegate.checks.inspection import Inspection, labels_of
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


def inspect(look: Inspection) -> None:
    for form, entry in documents(look.root.mapping):
        if form in ("rules", "yaml"):
            _yaml(look, entry, form)
        else:
            _json(look, entry, form)


def _yaml(look: Inspection, entry: FieldPath, form: Format) -> None:
    try:
        parsed = parse(entry.text, "line")
    except BadInput as error:
        # What else kubectl refuses, such as a list for a key, may suit another program.
        excused = not isinstance(error, NotYaml) or _TEMPLATE.search(entry.text)
        _unparsed(look, entry, form, error.message.replace(":", " ", 1), bool(excused))
        return
    for document in parsed if form == "rules" else ():
        rules.inspect(look, FieldPath(document.value, entry.path)["groups"], from_file=True)


def _json(look: Inspection, entry: FieldPath, form: Format) -> None:
    try:
        value = json.loads(entry.text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        _unparsed(look, entry, form, str(error), _is_another_dialect(entry.text, str(error)))
        return
    if form == "dashboard":
        if not entry.path.endswith(".json"):
            look.fault(entry, "a key that ends in .json, or Grafana does not load it", "another ending")
        dashboards.inspect(look, FieldPath(value, entry.path))


def _is_another_dialect(text: str, error: str) -> bool:
    """Programs also call these .json: an empty file, a template, JSON with comments, a value a line."""
    comments = re.search(r"^[ \t]*(//|/\*|#)|\s//\s", text, re.MULTILINE)
    lines = error.startswith("Extra data") and re.search(r"\}[ \r]*\n\s*\{", text)
    return bool(comments or lines or _TEMPLATE.search(text) or not text.strip())


def _unparsed(look: Inspection, entry: FieldPath, form: Format, problem: str, excused: bool) -> None:
    """Of a file whose reader we do not know, only a plain mistake is a fault."""
    masked = MASK in entry.text
    if form in ("json", "yaml") and (excused or masked):
        look.notes.append(f"{look.ref}: {entry.path} is not plain {form.upper()}, and was not verified")
    elif masked:
        look.unknowns.append(f"{look.ref}: {entry.path} does not parse once its secrets are masked")
    else:
        look.fault(entry, "valid YAML" if form in ("rules", "yaml") else "valid JSON", problem)
