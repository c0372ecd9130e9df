"""Writes that one worker began, and that another has to settle."""

import json
from contextlib import asynccontextmanager

import pytest

from donegate.bus.blobs import Blobs
from donegate.bus.goal_log import GoalLog
from donegate.goal.events import ChangeStarted
from donegate.goal.writes import WriteRecord
from donegate_worker.apply.managed_fields import takeover
from donegate_worker.apply.objects import apply_write
from donegate_worker.lease import hold_lease
from tests.support.manifests import config_map, files, text


@asynccontextmanager
async def begun(stack, wanted, before=None):
    """Plays a worker that has logged the start of its write. No real one runs."""
    goal = await stack.propose(files=files(wanted), namespace=wanted["metadata"]["namespace"])
    await stack.stop("worker")
    await stack.client.approve(goal.id, 1)
    await stack.logged(goal.id, "BaselineRecorded")
    bus = await stack.nats.bus("worker")
    goals = GoalLog(bus, "worker")
    async with hold_lease(goals, await goals.load(goal.id), "earlier", 60) as claim:
        write = apply_write(wanted).model_copy(update={"before": before})
        record = await Blobs(bus, "PRIVATE").save(goal.id, WriteRecord(writes=(write,), salt="salt"))
        changes = (goal.proposal.changes[0].change,)
        await claim.report(ChangeStarted(batch=1, changes=changes, record=record, revision=1, supplied=True))
        yield claim


async def test_clearing_a_goal_settles_the_write_that_its_block_left_open(stack, namespace):
    async with begun(stack, config_map(metadata={"namespace": namespace}, a="1")) as claim:
        await claim.block("failed", "The cluster went away.")
    await stack.start("worker")
    assert (await stack.run(files=files(config_map("other")), namespace=namespace)).status == "complete"
    assert "ChangeFinished" not in await stack.types(claim.goal.id)
    await stack.client.clear(claim.goal.id)
    await stack.logged(claim.goal.id, "ChangeFinished")


@pytest.mark.parametrize(("meanwhile", "in_the_end"), [({}, "new"), ({"data": {"a": "theirs"}}, "theirs")])
async def test_a_worker_that_froze_after_taking_ownership_cannot_write_late(
    stack, sandbox, namespace, meanwhile, in_the_end
):
    def kubectl(*arguments, input=None):
        shown = ("-n", namespace, "-o=json", "--show-managed-fields")
        return json.loads(sandbox.kubectl(*arguments, *shown, input=input))

    before = kubectl("create", "-f-", input=text(config_map(a="old")))
    wanted = config_map(metadata={"namespace": namespace}, a="new")
    async with begun(stack, wanted, before) as claim:
        owners = {"metadata": {"managedFields": takeover(before, wanted)}}
        halfway = kubectl("patch", "cm/settings", "--type=merge", "-p", json.dumps(owners))
        kubectl("patch", "cm/settings", "-p", json.dumps(meanwhile))
        await stack.client.pause(claim.goal.id)
    await stack.start("worker")
    await stack.logged(claim.goal.id, "ChangeFinished")
    settled = kubectl("get", "cm/settings")
    assert settled["metadata"]["resourceVersion"] != halfway["metadata"]["resourceVersion"]
    assert settled["data"] == {"a": in_the_end}
