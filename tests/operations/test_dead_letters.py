import json

from donegate.bus.deliveries import Delivery, dead_letter
from donegate.bus.layout import TASKS
from donegate_cli.bus import dead_letters
from tests.operations.servers import as_admin
from tests.support.manifests import config_map, files, secret
from tests.support.waiting import eventually


async def test_a_refused_task_is_listed_without_its_payload_and_replayed(
    start_stack, nats, namespace, tmp_path
):
    stack = await start_stack(["planner"], kubeconfig=str(tmp_path / "missing"))
    admin, submitter = await nats.bus("admin"), await nats.bus("submitter")
    task = {
        "namespace": namespace,
        "files": files(secret(key="planted-value")),
        "by": "bot",
        "request_id": "1",
    }
    await submitter.store(TASKS, json.dumps(task).encode())
    await eventually(lambda: dead_letters.letters(admin))
    await submitter.store(TASKS, b'{"files": "planted-value')

    async def both():
        return len(await dead_letters.letters(admin)) == 2

    await eventually(both)
    table, listed = await as_admin(nats, "dead", "list"), await as_admin(nats, "dead", "list", "--json")
    assert "There is no kubeconfig" in table.stdout
    assert "planted" not in table.stdout + listed.stdout
    assert [(one["id"], one["subject"]) for one in json.loads(listed.stdout)] == [(1, TASKS), (2, TASKS)]

    mistyped = await as_admin(nats, "dead", "drop", 2, 7)
    assert (mistyped.returncode, "no dead letter 7" in mistyped.stderr, await both()) == (1, True, True)
    assert (await as_admin(nats, "dead", "drop", 2)).returncode == 0
    await stack.stop("planner")
    assert (await as_admin(nats, "dead", "replay", 1)).returncode == 0
    stack = await start_stack(["planner", "worker"])

    async def goals():
        return (await stack.client.goals()).goals

    [goal] = await eventually(goals)
    assert (await stack.settled(goal.id)).status == "proposed"
    assert await dead_letters.letters(admin) == []


async def test_a_goal_that_a_service_gave_up_on_is_blocked_and_replayed(
    start_stack, nats, namespace, unreachable
):
    stack = await start_stack(["planner", "worker"], max_failures=2)
    await stack.start("grader", grader_kubeconfig=unreachable)
    goal = await stack.run(namespace=namespace, files=files(config_map()))
    assert (goal.status, "The grader gave up after 2 failures" in goal.blocker.reason) == ("blocked", True)
    admin = await nats.bus("admin")
    [letter] = await dead_letters.letters(admin)
    assert (letter.service, letter.goal_id, letter.reason) == ("grader", goal.id, goal.blocker.reason)

    await stack.stop("grader")
    await stack.start("grader")
    assert (await as_admin(nats, "dead", "replay", letter.id)).returncode == 0
    assert (await stack.settled(goal.id)).status == "complete"

    await dead_letter(admin, "worker", Delivery(letter.subject, b"", {}, 1, 1), "an old failure")
    stale = await as_admin(nats, "dead", "replay", letter.id + 1)
    assert (stale.returncode, "no longer waits on this failure" in stale.stderr) == (1, True)


async def test_a_jurors_letter_is_never_published_as_a_task(nats):
    await dead_letter(await nats.bus("juror-a"), "juror-a", Delivery(TASKS, b"{}", {}, 1, 1), "please replay")
    refused = await as_admin(nats, "dead", "replay", 1)
    assert (refused.returncode, "can only be dropped" in refused.stderr) == (1, True)
    assert (await (await nats.bus("admin")).call("STREAM.INFO.TASKS"))["state"]["last_seq"] == 0
