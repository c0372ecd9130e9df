"""Waivers, strict goals and old flaws, from the submit to the verdict."""

import pytest

from donegate.errors import BadInput
from donegate.verify.waiver_input import ANNOTATION
from tests.support.manifests import config_map, files, text, workload
from tests.support.scripts import MODELS, apply, criterion, stage
from tests.support.waiting import eventually

WAIVED = {"annotations": {ANNOTATION: "valid/syntax: The app reads it as JSON5"}}
VALID = criterion("valid", "valid", "ConfigMap", "flawed")


def flawed(metadata=None, **data):
    return config_map("flawed", metadata, **{"app.json": '{"items": ['} | data)


async def test_an_annotation_in_the_files_is_proposed_and_listed_when_used(stack, namespace):
    goal = await stack.run(files=files(flawed(WAIVED)), namespace=namespace, strict=True)
    assert [one.name for one in goal.approved.waivers] == ["flawed"]
    used = [(one.object, one.rule, one.reason) for one in goal.completion.waivers]
    assert used == [(f"ConfigMap {namespace}/flawed", "valid/syntax", "The app reads it as JSON5")]
    assert goal.completion.waived == ()


async def test_a_blocked_goal_takes_a_waiver_as_a_new_revision(stack, namespace):
    goal = await stack.run(files=files(flawed()), namespace=namespace)
    assert goal.block.code == "not_met"
    with pytest.raises(BadInput, match="there is no rule valid/sintax"):
        await stack.client.reply(goal.id, waivers=[{"rule": "valid/sintax", "reason": "Known"}])
    await stack.client.reply(goal.id, waivers=[{"rule": "valid/syntax", "reason": "Known"}])
    goal = await stack.settled(goal.id)
    assert (goal.status, goal.approved.waivers) == ("proposed", ())
    assert (await stack.approve(goal)).status == "complete"


async def test_a_worker_cannot_waive_by_annotating(start_stack, cast, sandbox, namespace):
    agents = await start_stack(**MODELS, max_attempts=1)
    sandbox.kubectl("apply", "-n", namespace, "-f-", input=text(flawed()))
    cast.worker([apply(flawed(WAIVED)), stage()])
    goal = await agents.run(criteria=[VALID], namespace=namespace)
    assert (goal.block.code, len(goal.written)) == ("not_met", 1)
    await agents.client.amend(goal.id, criteria=[VALID | {"id": "again"}])
    assert (await agents.settled(goal.id)).proposal.waivers == ()


async def test_a_worker_cannot_waive_through_a_pod_template(start_stack, cast, sandbox, namespace):
    agents = await start_stack(**MODELS, max_attempts=1)
    sandbox.kubectl("apply", "-n", namespace, "-f-", input=text(flawed()))
    web = workload()
    web["spec"]["template"]["metadata"] |= WAIVED
    pods = {"id": "pods", "text": "Up", "check": {"type": "healthy", "kind": "Pod", "selector": "app=web"}}
    cast.worker([apply(web), stage()])
    goal = await agents.run(criteria=[VALID, pods], namespace=namespace)
    assert goal.block.code == "not_met"
    await eventually(lambda: sandbox.kubectl("get", "pods", "-n", namespace, "-o", "name"))
    await agents.client.amend(goal.id, criteria=[VALID | {"id": "again"}, pods])
    assert (await agents.settled(goal.id)).proposal.waivers == ()


async def test_an_annotation_that_was_there_before_is_proposed(agents, sandbox, namespace):
    sandbox.kubectl("apply", "-n", namespace, "-f-", input=text(flawed(WAIVED)))
    goal = await agents.propose(criteria=[VALID], namespace=namespace)
    assert [one.rule for one in goal.proposal.waivers] == ["valid/syntax"]


async def test_an_old_flaw_warns_unless_nothing_changed_or_the_goal_is_strict(stack, sandbox, namespace):
    sandbox.kubectl(
        "apply", "--server-side", "--field-manager=donegate", "-n", namespace, "-f-", input=text(flawed())
    )
    unchanged = await stack.run(files=files(flawed()), namespace=namespace)
    assert (unchanged.block.code, unchanged.written) == ("not_met", {})
    goal = await stack.run(files=files(flawed(), config_map(a="1")), namespace=namespace)
    assert [one.rule for outcome in goal.completion.criteria for one in outcome.warnings] == ["valid/syntax"]
    strict = await stack.run(files=files(flawed(), config_map(a="2")), namespace=namespace, strict=True)
    assert "With --strict, a warning fails" in strict.block.reason


async def test_running_a_failed_deploy_again_with_another_change_does_not_excuse_its_flaw(stack, namespace):
    for value in "123":
        goal = await stack.run(files=files(flawed(), config_map(a=value)), namespace=namespace)
        assert (goal.status, goal.block.code, bool(goal.written)) == ("blocked", "not_met", True)
