"""Whatever is in the file, a reader returns what it read or says what is wrong."""

import json

import pytest
import yaml

from donegate.errors import BadInput
from donegate.rubrics.client import summarise
from donegate.rubrics.messages import Options
from donegate.verify.rubric_file import read_rubric, write_rubric
from tests.fuzz.mutations import odd_bytes, odd_documents

pytestmark = pytest.mark.integration

TARGET = {"kind": "Deployment", "name": "web"}
CHECKS = [
    {"type": "healthy", "stable_for": "5s", "count": 1, **TARGET},
    {"type": "matches", "fields": {"spec": {"replicas": "${replicas}"}}, **TARGET},
    {"type": "expr", "kind": "Pod", "selector": "app in (web)", "expect": "self.spec.priority > 1"},
    {"type": "reach", "from": {"namespace": "a"}, "to": {"selector": "a=b"}, "port": 80, "allowed": False},
    {"type": "can", "subject": "ServiceAccount/web", "verb": "get", "resource": "pods"},
    {"type": "promql", "query": "up == 1"},
]
RUBRIC = {
    "objective": "Run web",
    "namespace": "shop",
    "parameters": {"replicas": 2},
    "criteria": [
        *({"id": check["type"], "text": "It holds", "check": check} for check in CHECKS),
        {"id": "clear", "text": "It is clear", "evidence": [TARGET, {"file": "README.md"}]},
    ],
}

ROW = {
    "agent": "bot",
    "action": "scale",
    "tool": "kubectl",
    "arguments": {"name": "web", "replicas": 3, "flags": ["a"]},
    "response": {"ok": True},
    "success": True,
    "time": "2031-01-31T12:00:00Z",
    "duration": 0.5,
    "run": "1",
}
CALL = {"id": "1", "type": "function", "function": {"name": "scale", "arguments": '{"replicas": 3}'}}
TRANSCRIPT = {
    "messages": [
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "1", "content": "scaled"},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "2", "name": "scale", "input": {"a": 1}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "2", "content": "scaled"}]},
    ]
}
LINES = f"{json.dumps(ROW)}\n".encode() * 6
CSV = b"agent,action,arguments,success,time\n" + b'bot,scale,"{""replicas"": 3}",true,1927627200\n' * 6


def survey(read, inputs):
    """Fails with each different crash, and also unless some inputs were read and some refused."""
    crashes, refusals = {}, []
    for data in inputs:
        try:
            read(data)
        except BadInput as error:
            refusals.append(error.message)
        except Exception as error:
            crashes.setdefault(repr(error)[:60], data[:2000])
    assert crashes == {}
    assert len(refusals) < len(inputs)
    return refusals


def test_the_rubric_reader(effort):
    def read(data):
        write_rubric(read_rubric(data.decode(errors="replace"), "rubric.yaml")).encode()

    as_yaml = yaml.safe_dump(RUBRIC).encode()
    read(as_yaml)
    refusals = survey(read, odd_documents(RUBRIC, 500 * effort) + odd_bytes(as_yaml, 500 * effort))
    assert refusals
    assert [text[:200] for text in refusals if not text.startswith("rubric.yaml")] == []


@pytest.mark.parametrize(
    "spoilt",
    [
        pytest.param(
            lambda count: [LINES + row + b"\n" + row for row in odd_documents(ROW, count)], id="rows"
        ),
        pytest.param(lambda count: odd_documents([ROW], count), id="array"),
        pytest.param(lambda count: odd_documents(TRANSCRIPT, count), id="transcript"),
        pytest.param(lambda count: odd_bytes(LINES, count), id="lines"),
        pytest.param(lambda count: odd_bytes(json.dumps([ROW] * 3, indent=1).encode(), count), id="indented"),
        pytest.param(lambda count: odd_bytes(CSV, count), id="csv"),
    ],
)
def test_the_audit_reader(spoilt, tmp_path, effort):
    path = tmp_path / "audit"

    def read(data):
        path.write_bytes(data)
        census, clusters = summarise(path, None, Options(min_samples=1))
        # This is what goes on the bus.
        for summary in (census, *clusters):
            type(summary).model_validate_json(summary.model_dump_json())

    assert all(text.startswith(str(path)) for text in survey(read, spoilt(200 * effort)))
