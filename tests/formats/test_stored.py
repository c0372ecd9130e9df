"""What any release has stored opens whole. The folders here are never changed: migrate instead."""

from pathlib import Path

import pytest

from donegate.bus.accounts import SERVICES
from donegate.goal.events import FORMAT
from tests.formats.fixtures import keeps, load
from tests.support.manifests import service, text, workload
from tests.support.scripts import MODELS, Cast, apply, stage

STORES = [Path(__file__).with_name(f"v{number}") / "store.jsonl" for number in range(1, FORMAT + 1)]


@pytest.fixture(params=STORES, ids=lambda path: path.parent.name)
async def reopened(request, start_stack, model_server):
    stack = await start_stack(["planner"], **MODELS)
    cluster = (await stack.client.setup()).cluster
    await stack.stop("planner")
    events = await load(stack.nats, request.param, cluster=cluster)
    for name in SERVICES:
        await stack.start(name)
    return stack, events


async def test_a_finished_goal_and_a_rubric_open_whole(reopened):
    stack, events = reopened
    [summary] = (await stack.client.goals("complete")).goals
    opened = [
        {"type": event.type} | event.model_dump(mode="json")
        for event in await stack.client.events(summary.id)
    ]
    stored = [
        {k: v for k, v in event.items() if k != "format"}
        for event in events
        if event["goal_id"] == summary.id
    ]
    assert keeps(opened, stored)
    assert (summary.attempts, summary.labels) == (2, {"ticket": "7"})
    assert (await stack.client.manifests(summary.id)).count("\nkind: ") == 4
    assert (await stack.client.load_rubric("ops", "scale")).invariants


async def test_a_half_finished_goal_goes_on(reopened, model_server, sandbox):
    stack, _ = reopened
    [summary] = (await stack.client.goals("blocked")).goals
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "stored-open"}}
    sandbox.kubectl("apply", "-n", "stored-open", "-f-", input=text(namespace, workload()))
    Cast(model_server).worker([apply(service()), stage()])
    await stack.client.reply(summary.id, "Port 80")
    goal = await stack.settled(summary.id)
    assert (goal.status, goal.work.checklist[0].text) == ("complete", "Expose it")
    assert "Which port?" in model_server.asked("worker")[0].text
