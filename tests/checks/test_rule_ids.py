"""Every finding has a rule id, and docs/checks.md lists exactly the ids that the code has."""

import ast
import re
from pathlib import Path

import donegate.checks
from donegate.criteria.check_types import CHECK_MODELS

RULE_ID = r"[a-z]+/[a-z]+(?:-[a-z]+)*"
MANUAL = (Path(__file__).parents[2] / "docs" / "checks.md").read_text()
SOURCES = Path(donegate.checks.__file__).parent.rglob("*.py")
NODES = [node for path in SOURCES for node in ast.walk(ast.parse(path.read_text()))]


def documented(text):
    return re.findall(rf"^\| `({RULE_ID})` \|", text, re.MULTILINE)


def test_documented_ids_equal_the_ids_in_the_code():
    strings = {node.value for node in NODES if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    assert sorted(documented(MANUAL)) == sorted(text for text in strings if re.fullmatch(RULE_ID, text))


def test_each_check_type_documents_its_own_rules():
    sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", MANUAL, re.MULTILINE | re.DOTALL))
    for name in CHECK_MODELS:
        assert {rule.partition("/")[0] for rule in documented(sections[name])} == {name}


def test_no_finding_is_created_without_a_rule():
    calls = [node for node in NODES if isinstance(node, ast.Call) and ast.unparse(node.func) == "Finding"]
    assert calls
    assert [ast.unparse(call) for call in calls if "rule" not in {key.arg for key in call.keywords}] == []
