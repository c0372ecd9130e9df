"""Real `donegate serve` processes that stop and start."""

import asyncio
import os
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from donegate.errors import DonegateError
from donegate_local.processes import free_port, listens, running
from donegate_local.sandbox import sandbox as start_sandbox
from tests.operations.relay import relayed
from tests.support.manifests import config_map, files, live, text
from tests.support.stack import DONEGATE
from tests.support.waiting import eventually

HOUR = 3600


@pytest.fixture
async def serve(nats, tmp_path):
    async with AsyncExitStack() as exits:

        async def start(name, kubeconfig, **more):
            port = free_port()
            env = {
                "DONEGATE_NATS_URL": nats.url(name),
                "DONEGATE_HEALTH_PORT": port,
                "KUBECONFIG": kubeconfig,
            }
            env = os.environ | {key: str(value) for key, value in (env | more).items()}
            process = running(DONEGATE, "serve", name, log=tmp_path / f"{name}-{port}.log", env=env)
            child = await exits.enter_async_context(process)
            await child.until(lambda: listens(port))
            return child.process

        yield start


async def terminate(process):
    process.terminate()
    assert await process.wait() == 0


async def test_sigterm_hands_a_verdict_to_the_next_grader(start_stack, nats, serve, sandbox, namespace):
    # With a lease of an hour, only a handover can finish the goal.
    await nats.provision(lease=HOUR)
    admin = await nats.bus("admin")
    stack = await start_stack(["planner", "worker"], lease=HOUR)
    first = await serve("grader", sandbox.grader_kubeconfig, DONEGATE_LEASE=HOUR)
    goal = await stack.propose(namespace=namespace, files=files(config_map(a="1")))
    await stack.client.approve(goal.id, 1, via_git=True)
    await stack.logged(goal.id, "OutcomesObserved")
    await serve("grader", sandbox.grader_kubeconfig, DONEGATE_LEASE=HOUR)
    assert (await admin.call("CONSUMER.INFO.GOALS.grader"))["num_ack_pending"]
    await terminate(first)
    await asyncio.to_thread(sandbox.kubectl, "apply", "-n", namespace, "-f-", input=text(config_map(a="1")))
    assert (await stack.settled(goal.id)).status == "complete"


async def test_sigterm_hands_a_claimed_goal_to_the_next_worker(
    start_stack, nats, serve, sandbox, namespace, tmp_path
):
    await nats.provision(lease=HOUR)
    stack = await start_stack(["planner", "grader"], lease=HOUR)
    async with relayed(sandbox, tmp_path) as relay:
        first = await serve("worker", relay.kubeconfig, DONEGATE_LEASE=HOUR)
        warm = await stack.run(namespace=namespace, files=files(config_map("warm")))
        goal = await stack.propose(namespace=namespace, files=files(config_map()))
        relay.flowing.clear()
        await stack.client.approve(goal.id, 1)

        async def is_claimed():
            return (await stack.client.goal(goal.id)).work.claim

        await eventually(is_claimed)
        await serve("worker", sandbox.kubeconfig, DONEGATE_LEASE=HOUR)
        await terminate(first)
        assert (warm.status, (await stack.settled(goal.id)).status) == ("complete", "complete")
    assert "WorkReleased" in await stack.types(goal.id)


async def test_switching_context_between_restarts_redirects_nothing(
    start_stack, serve, sandbox, namespace, tmp_path
):
    async with start_sandbox(tmp_path / "other") as box:
        other = replace(sandbox, kubeconfig=str(box.kubeconfig))
        await asyncio.to_thread(other.kubectl, "create", "namespace", namespace)
        # One name and one file, as when a cluster is made anew or the context is switched.
        current = tmp_path / "kubeconfig"
        current.symlink_to(sandbox.kubeconfig)
        stack = await start_stack(["planner", "worker"], kubeconfig=str(current), max_failures=2)
        approved = await stack.propose(namespace=namespace, files=files(config_map("approved")))
        proposed = await stack.propose(namespace=namespace, files=files(config_map("proposed")))
        await stack.stop("worker")
        await stack.start("grader")
        await stack.client.approve(approved.id, 1)

        current.unlink()
        current.symlink_to(other.kubeconfig)
        await stack.stop("planner")
        await stack.start("planner")
        misled = await serve("worker", current, DONEGATE_MAX_FAILURES=2, DONEGATE_RETRY_DELAY=0.05)
        with pytest.raises(DonegateError, match="belongs to the cluster"):
            await stack.client.approve(proposed.id, 1)
        assert "belongs to the cluster" in (await stack.settled(approved.id)).blocker.reason
        assert not live(other, namespace, "configmap/approved")

    await terminate(misled)
    await stack.stop("planner")
    for name in ("planner", "worker"):
        await stack.start(name, kubeconfig=sandbox.kubeconfig)
    await stack.client.reply(approved.id)
    assert (await stack.settled(approved.id)).status == "complete"
    assert live(sandbox, namespace, "configmap/approved")
