import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from donegate.criteria.check_types import CHECK_MODELS
from donegate.errors import BadInput
from donegate.verify.rubric_file import read_rubric, schema, write_rubric

DOCS = Path(__file__).parents[2] / "docs"
RUBRIC = """\
namespace: shop
parameters: {image: null, replicas: 2}
criteria:
  - id: image
    text: It runs ${image}
    check:
      type: matches
      kind: Deployment
      name: web
      fields: {spec: {replicas: "${replicas}", image: "${image}", script: "echo $${HOME}"}}
"""


def read(text=RUBRIC, **options):
    return read_rubric(text, "r.yaml", **{"parameters": {"image": "1.10"}} | options)


def with_check(check):
    return f"criteria:\n  - id: a\n    text: b\n    check:\n      {check.replace(', ', chr(10) + '      ')}\n"


def test_parameters_are_filled_in_and_stay_values():
    [criterion] = read(parameters={"image": "1.10", "replicas": "3"}).criteria
    assert criterion.text == "It runs 1.10"
    assert criterion.check.fields == {"spec": {"replicas": 3, "image": "1.10", "script": "echo ${HOME}"}}
    assert read(parameters={"image": '", x: {'}).criteria[0].check.fields["spec"]["image"] == '", x: {'


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, r"r.yaml:5: \$\{image\} has no value"),
        ({"image": ""}, "has no value"),
        ({"image": "a", "replics": "3"}, "did you mean replicas"),
    ],
)
def test_a_parameter_cannot_be_forgotten_or_misspelt(given, said):
    with pytest.raises(BadInput, match=said):
        read(parameters=given)


def test_the_option_overrides_the_rubrics_namespace_but_not_a_checks():
    assert read().criteria[0].check.namespace == "shop"
    assert read(namespace="other").criteria[0].check.namespace == "other"
    own = RUBRIC.replace("name: web", "name: web\n      namespace: own")
    assert read(own, namespace="other").criteria[0].check.namespace == "own"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            with_check("type: healthy, kind: Pod, nmae: a"),
            "r.yaml:7: nmae is not a field here; did you mean name?",
        ),
        (with_check("type: helthy"), "r.yaml:5: helthy is not a check type; did you mean healthy?"),
        (with_check("typ: healthy"), "r.yaml:5: a check needs a type; is typ meant as type?"),
        (with_check("type: healthy, kind: Pod"), "r.yaml:4: check: give name or selector"),
        (with_check("type: expr, kind: Pod, name: a"), "r.yaml:4: expect is missing"),
        (with_check("type: expr, kind: Pod, name: a, expect: self.a =="), "r.yaml:8: expect: "),
        (
            with_check("type: absent, kind: Pod, selector: 'a: b'"),
            "r.yaml:7: selector: 'a: b' is not a label",
        ),
        (
            with_check("type: absent, kind: Secret, selector: a=b"),
            "r.yaml:7: selector: Secrets are read only by name",
        ),
        (with_check("type: logs, name: a, pattern: '('"), "r.yaml:7: pattern: not an RE2"),
        (with_check("type: promql, query: 'up{'"), "r.yaml:6: query: not PromQL"),
        (
            with_check("type: reach, from: {}, to: {selectr: a=b}"),
            "r.yaml:7: selectr is not a field here; did you mean selector?",
        ),
        (
            "criteria:\n- {id: a, text: b, chek: {}}",
            "r.yaml:2: chek is not a field here; did you mean check?",
        ),
        (
            "criteria:\n- {id: a, text: b, evidence: [{kind: a, nam: b}]}",
            "r.yaml:2: nam is not a field here; did you mean name?",
        ),
        (
            "criteria:\n- {id: a, text: b}\n- {id: a, text: c}",
            "r.yaml:3: an earlier criterion is also called a",
        ),
        ("critera: []", "r.yaml:1: critera is not a field here; did you mean criteria?"),
        ("criteria: []", "r.yaml:1: criteria: "),
        ("", "r.yaml: not a rubric"),
        ("apiVersion: v1", "r.yaml: this is a manifest"),
    ],
)
def test_a_mistake_is_named_once_with_its_line(text, said):
    with pytest.raises(BadInput) as caught:
        read(text, parameters={})
    assert caught.value.message.startswith(said)
    assert "\n" not in caught.value.message


def test_a_written_rubric_reads_back_the_same():
    rubric = read()
    assert read(write_rubric(rubric), parameters={}).criteria == rubric.criteria


def test_a_generated_rubric_is_a_rubric():
    text = "criteria: [{id: a, text: 'costs ${amount}'}]\ninvariants: [{any: thing}]\nprovenance: {rows: 3}"
    assert read(text, parameters={}).provenance == {"rows": 3}


def test_the_published_schema_is_current():
    """To renew it: python -m donegate.verify.rubric_file > docs/rubric.schema.json"""
    assert json.loads((DOCS / "rubric.schema.json").read_text()) == schema()


def test_the_manual_has_a_working_example_of_every_type():
    blocks = re.findall(
        r"```yaml\n(.*?)```", (DOCS / "checks.md").read_text() + (DOCS / "verify.md").read_text(), re.DOTALL
    )
    rubrics = [
        f"criteria:\n{block}" if block.startswith("- id") else block for block in blocks if "id:" in block
    ]
    types = set()
    for text in rubrics:
        jsonschema.validate(yaml.safe_load(text), schema())
        rubric = read(text, parameters={"image": "web:2"} if "${image}" in text else {})
        types |= {criterion.check.type for criterion in rubric.criteria if criterion.check}
    assert types == set(CHECK_MODELS) - {"review"}
