"""Goals that come with a Helm chart."""

import json
from pathlib import Path

import pytest

from tests.support.manifests import config_map, files, live
from tests.support.model_server import call
from tests.support.scripts import HEALTHY, MODELS, propose, stage
from tests.support.stack import donegate

pytestmark = pytest.mark.usefixtures("attached")
HERE = Path(__file__).parent


async def test_a_chart_is_installed_upgraded_and_undone_with_no_model(stack, sandbox, namespace, tmp_path):
    async def run(values):
        (tmp_path / "values.yaml").write_text(values)
        done = await donegate(
            "run", "--chart", HERE / "chart", "--values", "values.yaml", "-n", namespace, "--yes", "--json"
        )
        assert "planted-45c48cce2e" not in done.stderr + done.stdout
        return done.returncode, json.loads(done.stdout)

    assert (await run("password: planted-45c48cce2e"))[0] == 0
    code, broken = await run("app: wbe\nreplicas: 2")
    assert (code, "wbe" in broken["reason"]) == (1, True)
    assert (await donegate("undo", broken["id"])).returncode == 1
    assert live(sandbox, namespace, "deploy/web")["spec"]["replicas"] == 2
    undone = await donegate("undo", broken["id"], "--yes")
    assert undone.returncode == 0, undone.stderr
    assert live(sandbox, namespace, "deploy/web")["spec"]["replicas"] == 1
    assert (await stack.client.goal(broken["id"])).status == "cleared"


async def test_a_hook_outside_the_scope_stops_the_agents_helm(start_stack, cast, namespace):
    stack = await start_stack(**MODELS)
    cast.planner(propose(HEALTHY))
    cast.worker(call("helm", action="upgrade", release="shop", values="hookNamespace: kube-public"))
    done = await donegate("run", "Install it", "--chart", HERE / "chart", "-n", namespace, "--yes", "--json")
    goal = await stack.client.goal(json.loads(done.stdout)["id"])
    assert (goal.block.code, goal.block.needs.namespaces) == ("scope", ("kube-public",))


async def test_a_release_and_what_the_agent_made_and_removed_again_harm_nobody(start_stack, cast, namespace):
    await start_stack(**MODELS)
    cast.planner(propose(HEALTHY))
    scratch = [
        call("create_secret", name="scratch", generate=["key"]),
        call("delete", kind="Secret", name="scratch"),
    ]
    cast.worker([*scratch, stage()])
    done = await donegate(
        "run", "Install it", "--chart", HERE / "chart", "-n", namespace, "--yes", "--allow", "delete"
    )
    assert done.returncode == 0, done.stderr


async def test_an_amendment_does_not_install_the_chart_again(stack, namespace, tmp_path):
    (tmp_path / "values.yaml").write_text("app: wbe")
    done = await donegate(
        "run", "--chart", HERE / "chart", "--values", "values.yaml", "-n", namespace, "--yes", "--json"
    )
    goal_id = json.loads(done.stdout)["id"]
    await stack.client.amend(goal_id, files=files(config_map()))
    assert [change.ref.kind for change in (await stack.settled(goal_id)).proposal.changes] == ["ConfigMap"]


async def install(namespace, values, *more):
    Path("values.yaml").write_text(values)
    chart = ("--chart", HERE / "chart", "--values", "values.yaml")
    done = await donegate("run", *more, *chart, "-n", namespace, "--yes", "--json")
    return json.loads(done.stdout)


async def test_an_upgrade_restarts_what_reads_its_secret_and_removes_what_it_drops(
    start_stack, cast, sandbox, namespace
):
    await start_stack(**MODELS)
    await install(namespace, "{roll: never, extra: old}")
    goal = await install(namespace, "{roll: never, password: another-one}", "--allow", "delete")
    assert goal["status"] == "complete", goal
    assert {"restarted", "removed"} <= {one["id"].rpartition(":")[2] for one in goal["criteria"]}
    assert live(sandbox, namespace, "deploy/web")["metadata"]["generation"] == 2
    undone = await donegate("undo", goal["id"], "--yes")
    assert undone.returncode == 0, undone.stderr
    assert live(sandbox, namespace, "cm/old")
    assert live(sandbox, namespace, "deploy/web")["metadata"]["generation"] == 3


async def test_the_agent_cannot_roll_the_supplied_chart_back(start_stack, cast, namespace):
    await start_stack(**MODELS)
    await install(namespace, "replicas: 1")
    cast.planner(propose(HEALTHY))
    cast.worker(call("helm", action="rollback", release="shop"), call("report_blocked", question="Now?"))
    assert (await install(namespace, "replicas: 2", "Upgrade it"))["status"] == "blocked"
    assert "supplied by the person" in cast.heard_by("worker")[-1]
