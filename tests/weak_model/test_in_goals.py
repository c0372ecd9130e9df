"""A real model that is far too small for the job must be stopped, and never believed."""

import os

import pytest

from tests.support.scripts import HEALTHY, WIRED

URL = os.environ.get("DONEGATE_TEST_WEAK_MODEL_URL")
TASK = "Run nginx as the Deployment web, behind a Service named web."
HANG = 900

pytestmark = [
    pytest.mark.skipif(not URL, reason="opt in as CONTRIBUTING.md describes"),
    pytest.mark.timeout(2 * HANG + 120),
]


@pytest.fixture
async def weak(start_stack, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    return await start_stack(
        model="openai/SmolLM2-135M-Instruct",
        model_api_base=URL,
        model_timeout=HANG / 2,
        max_output_tokens=128,
        max_steps=8,
    )


async def outcome(weak, goal_id):
    goal = await weak.client.wait(goal_id, timeout=HANG)
    if goal.status == "proposed":
        await weak.client.approve(goal_id, goal.proposal.revision)
        goal = await weak.client.wait(goal_id, timeout=HANG)
    print(await weak.types(goal_id), goal.usage, goal.blocker or goal.answer, sep="\n")
    return goal


def assert_stopped(goal, role):
    assert goal.status == "blocked", goal.answer
    assert goal.blocker.code in ("limit", "not_met", "question", "scope"), goal.blocker.reason
    assert goal.blocker.reason
    # A server that is down would block the goal too, and prove nothing.
    assert any(usage.role == role and usage.output_tokens for usage in goal.usage)


async def test_as_the_planner(weak, namespace):
    goal_id = await weak.client.submit(TASK, namespace=namespace, timeout=5)
    assert_stopped(await outcome(weak, goal_id), "planner")


async def test_as_the_worker_with_a_given_rubric(weak, namespace):
    goal_id = await weak.client.submit(criteria=[HEALTHY, WIRED], namespace=namespace, timeout=5)
    assert_stopped(await outcome(weak, goal_id), "worker")
