"""Checks that need containers that really run."""

import pytest

from donegate.checks.context import GoalContext
from tests.verify.support import apply, criteria, deployment, service, state, verifier_of

SERVER = (
    "mkdir /tmp/www; echo {0} > /tmp/www/index.html; echo 'serving {0}'; exec httpd -f -p 8080 -h /tmp/www"
)
PROBE = {"tcpSocket": {"port": 8080}, "periodSeconds": 1}
HTTP = {"type": "http", "service": "web"}
LOGS = {"type": "logs", "kind": "deploy", "name": "web"}


def web(version, image="busybox:1.36"):
    return deployment("web", image=image, command=["sh", "-c", SERVER.format(version)], readinessProbe=PROBE)


PASSING = {
    "body": HTTP | {"contains": "v1"},
    "status": HTTP | {"path": "/nothing", "port": "http", "status": 404},
    "log-text": LOGS | {"contains": "serving v1", "lacks": "panic"},
    "log-pattern": {"type": "logs", "selector": "app=web", "pattern": r"^serving v\d$"},
}
FAILING = {
    "http/body": (HTTP | {"contains": "v2"}, "waiting"),
    "http/status": (HTTP | {"path": "/nothing"}, "waiting"),
    "logs/unwanted-text": (LOGS | {"lacks": "serving"}, "fail"),
    "logs/missing-text": (LOGS | {"pattern": "v2"}, "waiting"),
}


@pytest.fixture(scope="module")
def serving(live_cluster):
    """A namespace with a web server that the tests only read."""
    with live_cluster.fresh_namespace() as namespace:
        apply(live_cluster, namespace, web("v1"), service("web", 8080))
        yield namespace


async def wait_until_passing(verifier, namespace, *checks):
    outcomes = await verifier.settle(criteria(*checks, namespace=namespace), GoalContext(), 120)
    assert [outcome.reason for outcome in outcomes if outcome.outcome != "pass"] == []


@pytest.mark.parametrize("name", PASSING)
async def test_met_expectation_passes(live_cluster, serving, name):
    async with verifier_of(live_cluster.kubeconfig, fail_early=False) as verifier:
        await wait_until_passing(verifier, serving, PASSING[name])


@pytest.mark.parametrize("rule", FAILING)
async def test_unmet_expectation_names_its_rule(live_cluster, serving, rule):
    check, expected = FAILING[rule]
    async with verifier_of(live_cluster.kubeconfig, fail_early=False) as verifier:
        await wait_until_passing(verifier, serving, *PASSING.values())
        [outcome] = await verifier.once(criteria(check, namespace=serving))
    assert (state(outcome), outcome.findings[0].rule) == (expected, rule)


async def test_old_pod_does_not_pass_during_a_failed_rollout(live_cluster, live_namespace):
    apply(live_cluster, live_namespace, web("v1"), service("web", 8080))
    good = criteria(*PASSING.values(), namespace=live_namespace)
    async with verifier_of(live_cluster.kubeconfig, fail_early=False) as verifier:
        await wait_until_passing(verifier, live_namespace, *PASSING.values())
        # The old pod goes on answering, and the Deployment stays Available.
        apply(live_cluster, live_namespace, web("v1", image="bussybox:1.36"))
        async for outcomes in verifier.follow(good):
            assert "pass" not in map(state, outcomes)
            if set(map(state, outcomes)) == {"fail"}:
                break
    assert all("bussybox" in outcome.reason for outcome in outcomes)
