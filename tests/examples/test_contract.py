"""docs/asyncapi.json and docs/bus.md, against the models and against a running bus."""

import json
import os
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from donegate.bus.accounts import ROLES
from donegate.errors import BadInput, Refused
from donegate.goal.commands import COMMANDS
from donegate.goal.events import EVENTS
from donegate_cli.asyncapi.document import document
from donegate_cli.asyncapi.subjects import SUBJECTS

DOCS = Path(__file__).parents[2] / "docs"
FLAGS = "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {mode: fast}}"


@pytest.fixture(scope="module")
def api():
    return document()


def conforms(api, channel, message, part, value):
    schema = api["channels"][channel]["messages"][message][part]
    Draft7Validator({"allOf": [schema], "components": api["components"]}).validate(value)


def test_the_committed_document_is_current(api):
    is_current = json.loads((DOCS / "asyncapi.json").read_text()) == api
    assert is_current, "regenerate it: python -m donegate_cli.asyncapi > docs/asyncapi.json"


def test_every_reference_leads_somewhere(api):
    references = set(re.findall(r'"\$ref": "#/([^"]+)"', json.dumps(api)))
    known = {f"channels/{name}" for name in api["channels"]}
    assert references <= known | {f"components/schemas/{name}" for name in api["components"]["schemas"]}


def test_it_is_valid_asyncapi(api):
    path = os.environ.get("DONEGATE_TEST_ASYNCAPI_SCHEMA")
    if not path:
        pytest.skip(
            "name schemas/3.0.0-without-$id.json of npm's @asyncapi/specs in DONEGATE_TEST_ASYNCAPI_SCHEMA"
        )
    Draft7Validator(json.loads(Path(path).read_text())).validate(api)


def test_the_manual_names_every_command_query_and_event():
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", (DOCS / "bus.md").read_text()))))
    requests = {subject.address.split(".")[-1] for subject in SUBJECTS if "{" not in subject.address}
    assert {*EVENTS, *requests} - named == set()


async def test_each_subject_answers_the_roles_that_are_listed(api, stack):
    buses = {role: await stack.nats.bus(role) for role in ROLES}
    for name, operation in api["operations"].items():
        if operation["action"] != "receive":
            continue
        address = api["channels"][name]["address"].format(agent="a", action="b")
        for role, bus in buses.items():
            if role not in operation["x-roles"]:
                with pytest.raises(Refused, match="may not use"):
                    await bus.request_raw(address, b"[]")
                continue
            answer = json.loads((await bus.request_raw(address, b"[]")).data)
            conforms(api, f"{name}.reply", "refusal" if "error" in answer else "answer", "payload", answer)
            assert "is not a" not in json.dumps(answer)


async def test_the_planner_answers_nothing_that_is_left_out(api, stack):
    for kind in ("command", "query"):
        with pytest.raises(BadInput) as raised:
            await stack.client.request(f"donegate.{kind}.other", {})
        offered = re.split(r", | or ", re.sub(r".*: (send|use) ", "", raised.value.message))
        assert {f"{kind}.{name}" for name in offered} <= set(api["channels"])
    assert {f"command.{name}" for name in COMMANDS} <= set(api["channels"])


async def test_real_messages_conform(api, stack, namespace):
    async def ask(channel, request):
        conforms(api, channel, "request", "payload", request)
        answer = await stack.client.request(api["channels"][channel]["address"], request)
        conforms(api, f"{channel}.reply", "answer", "payload", answer)
        return answer

    heard = await stack.client.bus.nc.subscribe("donegate.goal.>")
    task = {
        "files": {"flags.yaml": FLAGS},
        "namespace": namespace,
        "by": "oncall",
        "request_id": "1",
        "keep": "1m",
    }
    goal = {"goal_id": (await ask("command.submit", task))["goal_id"]}
    await stack.settled(goal["goal_id"])
    await ask("command.approve", goal | {"revision": 1, "by": "oncall"})
    async for message in heard.messages:
        event = json.loads(message.data)
        conforms(api, f"goal.{event['type']}", "event", "payload", event)
        conforms(api, f"goal.{event['type']}", "event", "headers", message.headers)
        if event["type"] == "GoalComplete":
            break
    for query in ("goal", "view", "events", "diff", "manifests"):
        await ask(f"query.{query}", goal)
    for query in ("query.list", "query.setup", "rubrics.query.list"):
        await ask(query, {})
    await ask("rubrics.query.load", {"agent": "a", "action": "b"})
    assert (await ask("evaluate", {"candidate": "Done.", "criteria": ["It is polite"]}))[
        "verdict"
    ] == "UNKNOWN"
