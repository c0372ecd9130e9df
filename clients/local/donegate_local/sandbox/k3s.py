"""Runs the sandbox as K3s in Docker, on systems for which conda-forge has no Kubernetes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from donegate.cluster.api import connect
from donegate.core.retry import Retry
from donegate.errors import Unavailable
from donegate_local.downloads import progress
from donegate_local.processes import free_port
from donegate_local.sandbox import contents
from donegate_local.sandbox.client import SandboxClient
from donegate_local.sandbox.control_plane import access_flags
from donegate_local.sandbox.files import DATA, Sandbox

IMAGE = "rancher/k3s:v1.34.1-k3s1"
STATE = "/var/lib/rancher/k3s"
READY_TIMEOUT = 180


@asynccontextmanager
async def k3s(box: Sandbox, *, audit: bool) -> AsyncIterator[None]:
    if not find_spec("testcontainers"):
        raise Unavailable(
            "On this system the sandbox is K3s in Docker. Install donegate with its extra: donegate[k3s]"
        )
    port = free_port(box.last_port())
    try:
        async with progress(IMAGE):
            container = await asyncio.to_thread(lambda: _container(box, port, audit).start())
    except Exception as error:  # Docker's errors and those of its HTTP client have no common base
        raise Unavailable(f"Docker could not start K3s: {error}") from error
    try:
        await _prepare(box, container, port)
        yield
    finally:
        await asyncio.to_thread(container.stop)


def _container(box: Sandbox, port: int, audit: bool) -> Any:
    from testcontainers.core.container import DockerContainer

    inside = Path("/sandbox")
    # Made here, so that it belongs to the user and not to the container's root.
    box.audit_log.touch(0o600)
    audit_log = inside / box.audit_log.name if audit else None
    flags = access_flags(inside / box.tokens().name, Path("/sandbox-data/audit-policy.yaml"), audit_log)
    command = ["server", "--disable=traefik", "--node-name=sandbox"]
    command += [f"--kube-apiserver-arg={flag}={value}" for flag, value in flags.items()]
    # Named volumes outlive the container, and keep the cluster and its node's password.
    volume = f"donegate-sandbox-{sha256(box.tokens().read_bytes()).hexdigest()[:12]}"
    # Not K3SContainer, which publishes the API server on every interface.
    container: Any = DockerContainer(IMAGE, privileged=True)
    return (
        container.with_command(command)
        .with_tmpfs_mount("/run")
        .with_tmpfs_mount("/var/run")
        .with_bind_ports(6443, ("127.0.0.1", port))
        .with_volume_mapping(str(box.folder), str(inside), "rw")
        .with_volume_mapping(str(DATA), "/sandbox-data", "ro")
        .with_volume_mapping(volume, STATE, "rw")
        .with_volume_mapping(f"{volume}-node", "/etc/rancher/node", "rw")
    )


async def _prepare(box: Sandbox, container: Any, port: int) -> None:
    async def has_ca() -> bool:
        status, pem = await asyncio.to_thread(container.exec, ["cat", f"{STATE}/server/tls/server-ca.crt"])
        box.write_kubeconfigs(port, pem)
        return status == 0 and b"END CERTIFICATE" in pem

    await _until(has_ca)
    async with await connect(str(box.system_kubeconfig)) as api:
        client = SandboxClient(api)
        await _until(lambda: client.answers("/readyz"))
        await contents.install(client, "grader.yaml")
        await _until(lambda: contents.is_ready(client))


async def _until(ready: Callable[[], Awaitable[bool]]) -> None:
    if not await Retry(timeout=READY_TIMEOUT, delay=0.25).until(ready):
        raise Unavailable(f"K3s was not ready after {READY_TIMEOUT} s")
