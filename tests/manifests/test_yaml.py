import json
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from donegate.core import yaml as ours
from donegate.core.yaml import dump, parse
from donegate.errors import BadInput

SCALARS = (
    "y Y yes Yes YES yEs n N no on On OFF off true tRue ~ null Null nULL 0 -0 +5 0644 0o644 0O17 089"
    " 0x1F -0x1f 0b101 1_000 _1 1_ 1.0 1.10 .5 5. 1e3 1E-2 1e 12e03 1e999"
    " 12:30 1:2:3 2024-01-02 2024-01-02T03:04:05Z = <<"
    " 1.2.3 0x 0b2 +.5 . 9223372036854775807 500m '0644' \"yes\" .e3 0_8"
)
SHAPES = """
merged: {<<: &base {a: 1, b: 2}, b: 3}
merged_late: {b: 3, <<: *base}
merged_twice: {<<: [{a: 7}, *base]}
keys: {1: a, on: b, 0x10: c, 1.5: d}
tagged: [!!str 1, !!int "2", !!binary aGk=, !Ref x]
folded: >
  a
  b
"""


def value(text):
    (document,) = parse(text, "f.yaml")
    return document.value


def test_scalars_mean_what_they_mean_to_kubectl(kubectl_path):
    text = "apiVersion: x.io/v1\nkind: X\nmetadata: {name: x}\nlist:\n"
    text += "".join(f"- {scalar}\n" for scalar in SCALARS.split()) + SHAPES
    command = [kubectl_path, "label", "--local", "-f-", "a=b", "-ojson"]
    theirs = json.loads(
        subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    )
    del theirs["metadata"]["labels"]
    assert json.dumps(value(text), sort_keys=True, indent=0) == json.dumps(theirs, sort_keys=True, indent=0)


@pytest.mark.parametrize(
    "text",
    ["a: 1\r\nb: |\r\n  x\r\n", "\ufeffa: 1\nb: |\n  x\n", "---\n# c\n---\na: 1\nb: |\n  x\n...\n---\n"],
)
def test_the_way_a_file_was_saved_changes_nothing(text):
    assert value(text) == {"a": 1, "b": "x\n"}


def test_json_streams_with_tabs_and_surrogate_pairs():
    documents = parse('{\n\t"a": "\\ud83d\\ude00 \\\\ud83d \\/ \u2028"\n}\n{"b": 1e2}', "f.json")
    assert [(d.line, d.value) for d in documents] == [(1, {"a": "😀 \\ud83d / \u2028"}), (4, {"b": 100})]


def test_lines_fall_back_to_the_nearest_parent():
    (document,) = parse("# c\na:\n  - x\n  - b: 1\n    c: 2\n", "f")
    assert [document.line_of(path) for path in ([], ["a", 1, "c"], ["a", 1, "nope"])] == [2, 5, 4]


def test_a_repeated_key_must_repeat_its_value():
    assert value("a: 1\na: 1") == {"a": 1}
    with pytest.raises(BadInput, match=r"f.yaml:3: 'a' already has another value on line 1"):
        value("a: 1\nb: 2\na: 3")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n\tb: hunter2", "f.yaml:2: .*not tabs"),
        ("a: 1\nb: *hunter2", "f.yaml:2: an alias"),
        ("a: 1\nb: hunter2: x", "f.yaml:2: not valid YAML"),
        ('a: "hunter2\\q"', "f.yaml:1: not valid YAML"),
        ("a: {{ hunter2 }}", "f.yaml:1: .*template"),
        ("a: 1\nb: hunter2\x00", "f.yaml:2: not UTF-8"),
        ("```yaml\na: hunter2", "Markdown fence"),
        ("a:\xa0hunter2\nb: 1", "non-breaking space"),
        ("a: .inf", "no infinite numbers"),
    ],
)
def test_errors_name_the_line_and_quote_no_value(text, message):
    with pytest.raises(BadInput, match=message) as caught:
        value(text)
    assert "hunter2" not in str(caught.value)


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("[" * 500, "nested"),
        ('{"a":' * 500 + "1" + "}" * 500, "nested"),
        (LAUGHS, "aliases"),
        (TOWER, "nested"),
    ],
    ids=["lists", "json", "laughs", "tower"],
)
def test_input_past_a_limit_is_refused(text, limit):
    with pytest.raises(BadInput, match=f"{limit}.* limit of"):
        value(text)


@pytest.mark.parametrize("limit", ["MAX_SIZE", "MAX_VALUES", "MAX_DOCUMENTS"])
def test_counts_are_limited(limit, monkeypatch):
    monkeypatch.setattr(ours, limit, 5)
    with pytest.raises(BadInput, match="limit of"):
        parse("---\na\n" * 6, "f")


TEXTS = st.sampled_from(SCALARS.split()) | st.text(st.characters(codec="utf-8"), max_size=8)
VALUES = st.recursive(
    TEXTS | st.booleans() | st.none() | st.integers(-(2**62), 2**62),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
)


@given(VALUES)
def test_what_is_dumped_reads_back_the_same(item):
    text = dump({"k": item})
    assert value(text) == {"k": item} == yaml.load(text, yaml.CSafeLoader)
