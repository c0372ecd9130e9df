import asyncio

import pytest

from donegate.cluster.errors import Forbidden
from donegate.settings.checks import CheckSettings
from donegate.verify.verifier import Verifier
from tests.checks.rollout import APP, WEB, pod
from tests.verify.support import MemoryCluster, criteria, k8s_object, state

ENDPOINTS = k8s_object(
    "EndpointSlice",
    "web",
    "discovery.k8s.io/v1",
    {"kubernetes.io/service-name": "web"},
    ports=[{"port": 8080}],
    endpoints=[{"conditions": {"ready": True}}],
)


def refused(port):
    return 503, f"error trying to reach service: dial tcp 10.0.0.5:{port}: connect: connection refused"


@pytest.mark.parametrize(
    ("scenario", "expected", "is_tried"),
    [
        ({}, "fail", True),
        ({"ready_for": 15}, "waiting", True),
        ({"answer": (404, "no such page")}, "pass", True),
        ({"answer": refused(8131)}, "pass", True),
        ({"answer": Forbidden("services/proxy")}, "pass", True),
        ({"answer": None}, "pass", True),
        ({"declared": [80, 8080]}, "fail", True),
        ({"declared": []}, "fail", True),
        ({"declared": [8080], "probe": {"tcpSocket": {"port": 8080}}}, "pass", False),
        ({"declared": [8080], "probe": {"exec": {"command": ["true"]}}}, "fail", True),
        ({"policy": {"ingress": [{"ports": [{"port": 8080}]}]}}, "fail", True),
        ({"address": "None"}, "pass", False),
        ({"policy": {"ingress": []}}, "pass", False),
    ],
)
async def test_a_target_port_that_nothing_proves_is_tried(scenario, expected, is_tried):
    ports = [{"containerPort": port} for port in scenario.get("declared", [80])]
    container = {"ports": ports, "readinessProbe": scenario.get("probe")}
    backend = pod(ready_for=scenario.get("ready_for", 600)) | {"spec": {"containers": [container]}}
    spec = {"selector": APP, "ports": [{"port": 80, "targetPort": 8080}]}
    cluster = MemoryCluster(
        backend,
        k8s_object("Service", "web", spec=spec | {"clusterIP": scenario.get("address", "10.1.0.1")}),
        ENDPOINTS,
    )
    if scenario.get("policy"):
        cluster.put(
            k8s_object(
                "NetworkPolicy", "all", "networking.k8s.io/v1", spec={"podSelector": {}} | scenario["policy"]
            )
        )
    tried = set()

    async def proxy_get(*where, scheme):
        tried.add(where)
        if isinstance(answer := scenario.get("answer", refused(8080)), Exception):
            raise answer
        return answer or await asyncio.Future()

    cluster.proxy_get = proxy_get
    async with Verifier(cluster, CheckSettings()) as verifier:
        [outcome] = await verifier.once(criteria(WEB | {"kind": "svc"}))
    assert (state(outcome), tried) == (expected, {("shop", "web", 80)} if is_tried else set()), outcome.reason


@pytest.mark.parametrize(
    ("target", "stray_listens", "expected"),
    [(8080, False, "fail"), (8080, True, "pass"), ("http", False, "pass")],
)
async def test_a_selector_that_also_takes_other_pods_is_tried_until_they_are_hit(
    target, stray_listens, expected
):
    web = pod() | {"spec": {"containers": [{"ports": [{"name": "http", "containerPort": 8080}]}]}}
    spec = {"selector": APP, "clusterIP": "10.1.0.1", "ports": [{"port": 80, "targetPort": target}]}
    cluster = MemoryCluster(web, pod("cache"), k8s_object("Service", "web", spec=spec), ENDPOINTS)
    answers = iter([(404, "")] * 7 + [None] + [refused(8080)] * (not stray_listens))

    async def proxy_get(*_, scheme):
        return next(answers, (404, "")) or await asyncio.Future()

    cluster.proxy_get = proxy_get
    async with Verifier(cluster, CheckSettings()) as verifier:
        [outcome] = await verifier.once(criteria(WEB | {"kind": "svc"}))
    assert (state(outcome), "also matches Pod shop/cache" in outcome.reason) == (expected, expected == "fail")
