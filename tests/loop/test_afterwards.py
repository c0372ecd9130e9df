"""After completion: undo, and the watch for regressions."""

from tests.support.manifests import config_map, files, live, secret, service, text, workload
from tests.support.model_server import call
from tests.support.scripts import criterion, stage


async def offer_to_undo(stack, goal):
    await stack.client.undo(goal.id)
    return await stack.settled(goal.id)


async def confirm(stack, goal):
    await stack.client.confirm(goal.id, goal.offer.offer)
    return await stack.settled(goal.id)


async def test_undo_restores_after_showing_the_diff(stack, sandbox, namespace):
    sandbox.kubectl(
        "apply", "-n", namespace, "-f-", input=text(config_map(a="old"), secret(key="first-8f14e45fce"))
    )
    wanted = files(config_map(a="new", b="more"), secret(key="second-c9f0f895fb"), workload(), service())
    goal = await offer_to_undo(stack, await stack.run(files=wanted, namespace=namespace))
    assert [(change.verb, change.ref.kind) for change in goal.offer.changes] == [
        ("update", "Secret"),
        ("update", "ConfigMap"),
        ("delete", "Deployment"),
        ("delete", "Service"),
    ]
    assert live(sandbox, namespace, "deploy/web")
    goal = await confirm(stack, goal)
    assert (goal.offers.undone, goal.grading.watch_ended) == (True, True)
    assert live(sandbox, namespace, "deploy/web") is None
    assert live(sandbox, namespace, "cm/settings")["data"] == {"a": "old"}
    assert live(sandbox, namespace, "secret/db")["data"] == {"key": "Zmlyc3QtOGYxNGU0NWZjZQ=="}
    assert (await offer_to_undo(stack, goal)).offers.conclusion.summary == "Everything is already as it was."


async def test_undo_leaves_what_others_have_changed_and_warns_of_lost_data(stack, sandbox, namespace):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": spec}
    goal = await stack.run(files=files(config_map(a="1"), claim), namespace=namespace)
    sandbox.kubectl("patch", "cm/settings", "-n", namespace, "-p", '{"data": {"theirs": "1"}}')
    goal = await offer_to_undo(stack, goal)
    assert "someone else has changed it" in goal.offer.warnings[0]
    assert "volume's data" in goal.offer.warnings[1]
    assert not (await confirm(stack, goal)).offers.conclusion.succeeded
    assert live(sandbox, namespace, "cm/settings")


async def test_undo_stops_at_what_changed_after_its_diff_was_shown(stack, sandbox, namespace):
    goal = await offer_to_undo(stack, await stack.run(files=files(config_map(a="1")), namespace=namespace))
    sandbox.kubectl("patch", "cm/settings", "-n", namespace, "-p", '{"data": {"theirs": "1"}}')
    assert "has changed since the diff was shown" in (await confirm(stack, goal)).offers.conclusion.summary
    assert live(sandbox, namespace, "cm/settings")


async def test_undo_keeps_a_namespace_that_others_have_moved_into(stack, sandbox, namespace):
    new = f"{namespace}-new"
    goal = await stack.run(files=files({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": new}}))
    sandbox.kubectl("apply", "-n", new, "-f-", input=text(config_map("theirs")))
    assert f"holds ConfigMap {new}/theirs" in (await offer_to_undo(stack, goal)).offers.conclusion.summary


async def test_undo_brings_back_what_the_agent_deleted_and_scaled(agents, cast, sandbox, namespace):
    sandbox.kubectl("apply", "-n", namespace, "-f-", input=text(config_map(a="1"), workload()))
    cast.worker(
        [
            call("delete", kind="cm", name="settings"),
            call("scale", kind="deploy", name="web", replicas=3),
            stage(),
        ]
    )
    gone = criterion("gone", "absent", "ConfigMap", "settings")
    goal = await agents.run(criteria=[gone], namespace=namespace, allow={"delete": True})
    assert "replicas: 3" in await agents.client.manifests(goal.id)
    assert (await confirm(agents, await offer_to_undo(agents, goal))).offers.undone
    assert live(sandbox, namespace, "cm/settings")["data"] == {"a": "1"}
    assert live(sandbox, namespace, "deploy/web")["spec"]["replicas"] == 1


async def test_a_regression_is_announced_across_a_restart_and_so_is_its_end(start_stack, sandbox, namespace):
    stack = await start_stack(regression_grace=0.3)
    goal = await stack.run(files=files(config_map(a="1")), namespace=namespace)
    await stack.stop("grader")
    sandbox.kubectl("patch", "cm/settings", "-n", namespace, "-p", '{"data": {"a": "2"}}')
    await stack.start("grader")
    await stack.logged(goal.id, "GoalRegressed")
    assert (await stack.client.goals()).goals[0].regressed
    assert live(sandbox, namespace, "cm/settings")["data"] == {"a": "2"}
    sandbox.kubectl("patch", "cm/settings", "-n", namespace, "-p", '{"data": {"a": "1"}}')
    await stack.logged(goal.id, "GoalRecovered")


async def test_a_later_goal_on_the_same_objects_ends_the_watch(start_stack, namespace):
    stack = await start_stack(regression_grace=0.3, slots=1)
    first = await stack.run(files=files(config_map(a="1")), namespace=namespace)
    assert (await stack.run(files=files(config_map(a="2")), namespace=namespace)).status == "complete"
    await stack.logged(first.id, "WatchEnded")
    assert "GoalRegressed" not in await stack.types(first.id)


async def test_undo_keeps_the_namespace_of_an_object_that_it_leaves(stack, sandbox, namespace):
    new = f"{namespace}-new"
    home = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": new}}
    goal = await offer_to_undo(stack, await stack.run(files=files(home, config_map(a="1")), namespace=new))
    assert [change.ref.kind for change in goal.offer.changes] == ["ConfigMap", "Namespace"]
    sandbox.kubectl("patch", "cm/settings", "-n", new, "-p", '{"data": {"theirs": "1"}}')
    assert f"holds ConfigMap {new}/settings" in (await offer_to_undo(stack, goal)).offers.conclusion.summary


async def test_undo_restarts_pods_once_their_settings_are_back(stack, namespace):
    app = workload(envFrom=[{"configMapRef": {"name": "settings"}}])
    await stack.run(files=files(config_map(MODE="a"), app), namespace=namespace)
    goal = await offer_to_undo(stack, await stack.run(files=files(config_map(MODE="b")), namespace=namespace))
    offered = [(change.ref.kind, change.restart) for change in goal.offer.changes]
    assert offered == [("ConfigMap", False), ("Deployment", True)]
    assert (await confirm(stack, goal)).offers.undone
    assert (await offer_to_undo(stack, goal)).offers.conclusion.summary == "Everything is already as it was."
