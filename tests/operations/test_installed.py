"""compose.yaml and the chart, run for real. Build the image, and name it in DONEGATE_TEST_IMAGE.

For the chart, the cluster in DONEGATE_TEST_KUBECONFIG must be able to run that image.
"""

import asyncio
import json
import os
import re
import sys
import uuid
from base64 import b64decode
from contextlib import asynccontextmanager
from functools import partial
from urllib.request import Request, urlopen

import pytest

from donegate.client import Client
from donegate_local.processes import free_port, running
from tests.operations.programs import CHART, ROOT, certificate, helm, output
from tests.operations.relay import relayed
from tests.support.manifests import config_map, secret, service, text, workload
from tests.support.stack import donegate

IMAGE = os.environ.get("DONEGATE_TEST_IMAGE", "")
pytestmark = [
    pytest.mark.skipif(not IMAGE, reason="needs the image: name it in DONEGATE_TEST_IMAGE"),
    pytest.mark.timeout(900),
]


async def run_goal(url, namespace, *objects, source=("-f-",), **env):
    command = ("run", *source, "-n", namespace, "--yes", "--json")
    done = await donegate(*command, input=text(*objects) or None, DONEGATE_NATS_URL=url, **env)
    assert done.returncode == 0, done.stderr
    goal = json.loads(done.stdout)
    assert goal["status"] == "complete"
    return goal["id"]


@pytest.fixture
async def compose():
    project, ports = f"donegate-test-{uuid.uuid4().hex[:8]}", (free_port(), free_port())

    async def run(*arguments, **options):
        env = {"DONEGATE_IMAGE": IMAGE, "DONEGATE_NATS_PORT": ports[0], "DONEGATE_WEB_PORT": ports[1]}
        files = ("-f", ROOT / "compose.yaml", "--env-file", os.devnull)
        return await output("docker", "compose", "-p", project, *files, *arguments, **env, **options)

    yield run
    await run("--profile=tools", "down", "--volumes")


@pytest.mark.skipif(sys.platform != "linux", reason="containers reach the sandbox over Linux's bridge")
async def test_compose_starts_with_nothing_set_completes_a_goal_and_restores_it(
    compose, sandbox, namespace, tmp_path
):
    await compose("--profile=*", "config", "--quiet")
    await compose("up", "--wait", "--no-build")
    url = (await compose("run", "--rm", "-T", "url", "approver")).decode().strip()
    async with await Client.connect(url) as client:
        verdict = await client.request("donegate.evaluate", {"candidate": "4", "criteria": ["It is 4"]}, 200)
    assert (verdict["verdict"], "none is configured" in json.dumps(verdict)) == ("UNKNOWN", True), verdict
    containers = json.loads(await output("docker", "inspect", *(await compose("ps", "-q")).decode().split()))
    assert [(one["RestartCount"], one["State"]["Health"]["Status"]) for one in containers] == [
        (0, "healthy")
    ] * 10

    [network] = containers[0]["NetworkSettings"]["Networks"].values()
    async with relayed(sandbox, tmp_path, network["Gateway"]) as relay:
        up = partial(compose, "up", "--wait", "--no-build", DONEGATE_KUBECONFIG=relay.kubeconfig)
        await up("--scale=grader=3")
        assert len((await compose("ps", "-q", "grader")).split()) == 3
        goal_id = await run_goal(url, namespace, config_map(), secret(key="value"))

    backup = await compose("run", "--rm", "-T", "admin", "bus", "backup", "-")
    await compose("down", "--volumes")
    await compose("up", "--wait", "--no-build", "nats")
    await compose("run", "--rm", "-T", "admin", "bus", "restore", "-", input=backup)
    await compose("up", "--wait", "--no-build", "planner", "web")
    site, token = re.search(r"(http://\S+)\?token=(\S+)", (await compose("logs", "web")).decode()).groups()
    request = Request(f"{site}api/goals", headers={"Authorization": f"Bearer {token}"})
    [goal] = json.load(await asyncio.to_thread(urlopen, request))["goals"]
    assert (goal["id"], goal["status"]) == (goal_id, "complete")


async def plain(cluster, home, folder):
    """The defaults, except that a test cluster's volumes are often hostPath, which only root can write to."""
    return {"nats": {"podSecurityContext": {"runAsNonRoot": False, "runAsUser": 0}}}, {}


async def clustered(cluster, home, folder):
    """Three servers, with TLS."""
    cert, key = await certificate(folder, f"*.donegate-nats.{home}.svc")
    keys = [f"--from-file={one}" for one in (cert, key, f"ca.crt={cert}")]
    cluster.kubectl("create", "secret", "generic", "tls", "-n", home, *keys)
    nats = {
        "replicas": 3,
        "storage": {"ephemeral": True},
        "tls": {"existingSecret": "tls", "caSecret": "tls"},
    }
    fewer = {"rubricGen": {"enabled": False}, "jurors": [{"name": "only", "model": "openai/none"}]}
    return {"nats": nats} | fewer, {"DONEGATE_NATS_CA": cert}


@asynccontextmanager
async def installed(cluster, home, values):
    """Yields the approver's password."""
    install = ("upgrade", "--install", "donegate", CHART, "-n", home, "-f-", "--wait", "--timeout=8m")
    stored = ("get", "secret", "donegate-nats", "-n", home, "-o=jsonpath={.data.approver}")
    try:
        passwords = set()
        for _ in ("install", "upgrade"):
            await helm(*install, input=json.dumps(values).encode(), KUBECONFIG=cluster.kubeconfig)
            passwords.add(b64decode(cluster.kubectl(*stored)).decode())
        assert len(passwords) == 1, "an upgrade must keep the passwords that the running bus has"
        yield passwords.pop()
    finally:
        await helm("uninstall", "donegate", "-n", home, "--ignore-not-found", KUBECONFIG=cluster.kubeconfig)


@asynccontextmanager
async def forwarded(cluster, home, log):
    async def is_ready():
        return "Forwarding from" in log.read_text()

    port = free_port()
    command = ("--kubeconfig", cluster.kubeconfig, "port-forward", "-n", home, "service/donegate-nats")
    async with running(cluster.kubectl_path, *command, f"{port}:4222", log=log) as child:
        await child.until(is_ready)
        yield port


@pytest.mark.parametrize("variant", [plain, clustered])
async def test_the_chart_completes_goals_and_passes_its_rubric(
    live_cluster, live_namespace, tmp_path, variant
):
    repository, _, tag = IMAGE.rpartition(":")
    with live_cluster.fresh_namespace() as home:
        values, env = await variant(live_cluster, home, tmp_path)
        values |= {"image": {"repository": repository, "tag": tag}, "rbac": {"namespaces": [live_namespace]}}
        async with (
            installed(live_cluster, home, values) as password,
            forwarded(live_cluster, home, tmp_path / "forward.log") as port,
        ):
            url = f"nats://approver:{password}@127.0.0.1:{port}"
            await run_goal(
                url, live_namespace, workload("shop"), service("shop", "shop"), secret(key="value"), **env
            )
            await run_goal(url, live_namespace, source=("--chart", ROOT / "tests" / "cli" / "chart"), **env)

            given = (f"--set=installed_in={home}", f"--set=works_in={live_namespace}")
            rubric = ROOT / "deploy" / "rubric.yaml"
            verified = await donegate("verify", rubric, *given, KUBECONFIG=live_cluster.kubeconfig)
            assert verified.returncode == 0, verified.stdout + verified.stderr
            restarts = "-o=jsonpath={.items[*].status.containerStatuses[*].restartCount}"
            assert set(live_cluster.kubectl("get", "pods", "-n", home, restarts).split()) == {"0"}
