"""Checks that need containers that really run."""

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


async def test_http_and_logs_count_only_for_the_finished_rollout(live_cluster, live_namespace):
    def wanted(*checks):
        return criteria(*checks, namespace=live_namespace)

    apply(live_cluster, live_namespace, web("v1"), service("web", 8080))
    good = wanted(
        HTTP | {"contains": "v1"},
        HTTP | {"path": "/nothing", "port": "http", "status": 404},
        LOGS | {"contains": "serving v1", "lacks": "panic"},
        {"type": "logs", "selector": "app=web", "pattern": r"^serving v\d$"},
    )
    bad = wanted(
        HTTP | {"contains": "v2"},
        HTTP | {"path": "/nothing"},
        LOGS | {"lacks": "serving"},
        LOGS | {"pattern": "v2"},
    )
    async with verifier_of(live_cluster.kubeconfig, fail_early=False) as verifier:
        assert [
            o.reason for o in await verifier.settle(good, GoalContext(), 120) if o.outcome != "pass"
        ] == []
        assert [state(outcome) for outcome in await verifier.once(bad)] == [
            "waiting",
            "waiting",
            "fail",
            "waiting",
        ]
        # The old pod goes on answering, and the Deployment stays Available.
        apply(live_cluster, live_namespace, web("v1", image="bussybox:1.36"))
        async for outcomes in verifier.follow(good):
            assert "pass" not in map(state, outcomes)
            if set(map(state, outcomes)) == {"fail"}:
                break
    assert all("bussybox" in outcome.reason for outcome in outcomes)
