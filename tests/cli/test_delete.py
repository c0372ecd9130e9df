"""`donegate delete`, and the same command on the bus and over HTTP."""

import json

import pytest

from donegate.bus import stored
from donegate.errors import Refused
from tests.support.manifests import config_map, files, live, secret
from tests.support.stack import donegate
from tests.web.support import start_web


async def stored_for(nats, goal_id):
    """The streams that hold something of this goal."""
    admin = await nats.bus("admin")
    subjects = {"GOALS": "goal", "PRIVATE": "private", "PARTS": "parts"}
    return [
        stream
        for stream, name in subjects.items()
        if await stored.last(admin, stream, f"donegate.{name}.{goal_id}.>")
    ]


async def test_delete_asks_and_then_removes_one_goal_whole(stack, attached, sandbox, namespace):
    kept = await stack.run(namespace=namespace, files=files(secret(password="the-prior-value")))
    goal = await stack.run(namespace=namespace, files=files(secret(password="the-new-value")))
    assert goal.status == "complete"

    unconfirmed = await donegate("delete", goal.id[:8])
    assert (unconfirmed.returncode, "Pass --yes" in unconfirmed.stderr) == (1, True)
    assert {"GOALS", "PRIVATE"} <= set(await stored_for(stack.nats, goal.id))

    assert (await donegate("delete", goal.id[:8], "--yes")).returncode == 0
    assert await stored_for(stack.nats, goal.id) == []
    assert [one["id"] for one in json.loads((await donegate("list", "--json")).stdout)] == [kept.id]
    assert "kind: Secret" in await stack.client.manifests(kept.id)
    assert live(sandbox, namespace, "secret/db")


async def test_only_an_approver_deletes_and_only_a_goal_at_rest(start_stack, namespace):
    stack = await start_stack(["planner", "worker"])
    goal = await stack.propose(namespace=namespace, files=files(config_map()))
    with pytest.raises(Refused, match="may not use"):
        await (await stack.nats.client("submitter")).delete(goal.id)
    await stack.client.approve(goal.id, 1)
    with pytest.raises(Refused, match="pause or clear it first"):
        await stack.client.delete(goal.id)
    await stack.client.pause(goal.id)

    http = (await start_web(stack.nats)).http()
    path = f"api/goals/{goal.id}"
    assert (await http.get(f"{path}/view")).status_code == 200
    assert (await http.post(f"{path}/delete")).status_code == 204
    assert await stored_for(stack.nats, goal.id) == []
    assert (await http.get(f"{path}/view")).status_code == 404
    assert (await http.post(f"{path}/delete")).status_code == 404


async def test_a_goal_with_a_damaged_log_can_be_deleted(stack, attached, namespace):
    goal = await stack.run(namespace=namespace, files=files(config_map()))
    await stack.stop("planner")
    admin = await stack.nats.bus("admin")
    approval = await stored.last(admin, "GOALS", f"donegate.goal.{goal.id}.GoalApproved")
    await admin.call("STREAM.MSG.DELETE.GOALS", {"seq": approval.sequence})
    await stack.start("planner")
    done = await donegate("delete", goal.id, "--yes")
    assert (done.returncode, "damaged log" in done.stderr) == (0, True), done.stderr
    assert await stored_for(stack.nats, goal.id) == []
