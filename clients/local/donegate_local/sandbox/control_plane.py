"""Runs etcd, the API server, the controller manager and the scheduler as child processes."""

import asyncio
import os
import platform
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from donegate_local.processes import Child, free_port, running
from donegate_local.programs import program
from donegate_local.sandbox.files import DATA, Sandbox

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")

# A socket in the private folder: other users of the machine could read all of etcd through a port.
# etcd wants HOST:PORT, and takes that as a file's name. Relative, it stays within the limit on socket paths.
ETCD_SOCKET = "etcd.sock:0"
PEER_SOCKET = "peer.sock:0"


async def fetch_programs() -> None:
    for result in await asyncio.gather(*map(program, PROGRAMS), return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


@asynccontextmanager
async def etcd(box: Sandbox) -> AsyncIterator[Child]:
    socket = box.folder / ETCD_SOCKET
    socket.unlink(missing_ok=True)
    flags = {
        "data-dir": "etcd",
        "listen-client-urls": f"unix://{ETCD_SOCKET}",
        "advertise-client-urls": f"unix://{ETCD_SOCKET}",
        "listen-peer-urls": f"unix://{PEER_SOCKET}",
        "initial-advertise-peer-urls": f"unix://{PEER_SOCKET}",
        "initial-cluster": f"default=unix://{PEER_SOCKET}",
        # With the defaults, a single member waits up to a second to elect itself.
        "heartbeat-interval": 50,
        "election-timeout": 250,
    }

    async def has_socket() -> bool:
        return socket.exists()

    async with await _run(box, "etcd", flags, grace=5) as child:
        await child.until(has_socket)
        yield child


async def api_server(box: Sandbox, *, audit: bool) -> AbstractAsyncContextManager[Child]:
    port = free_port(box.last_port())
    box.write_kubeconfigs(port, box.certificate().read_bytes())
    flags = {
        "etcd-servers": f"unix://{ETCD_SOCKET}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": box.certificate(),
        "tls-private-key-file": box.key("tls"),
        "anonymous-auth": "false",
        "authorization-mode": "RBAC",
        "service-account-key-file": box.key("accounts"),
        "service-account-signing-key-file": box.key("accounts"),
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-cluster-ip-range": "10.96.0.0/16",
        "allow-privileged": "true",
        "egress-selector-config-file": DATA / "egress.yaml",
        "kubelet-preferred-address-types": "InternalIP",
        # Nothing would remove the not-ready taint: see the controller that is left out below.
        "disable-admission-plugins": "TaintNodesByCondition",
        "enable-priority-and-fairness": "false",
        "max-requests-inflight": 0,
        "max-mutating-requests-inflight": 0,
        "profiling": "false",
        **access_flags(box.tokens(), DATA / "audit-policy.yaml", box.audit_log if audit else None),
    }
    return await _run(box, "kube-apiserver", flags)


def access_flags(tokens: Path, audit_policy: Path, audit_log: Path | None) -> dict[str, object]:
    audit = {"audit-policy-file": audit_policy, "audit-log-path": audit_log, "audit-log-maxsize": 2000}
    return {"token-auth-file": tokens, **(audit if audit_log else {})}


async def controller_manager(box: Sandbox) -> AbstractAsyncContextManager[Child]:
    flags = {
        **_client_flags(box),
        # Without this controller the node stays Ready with no heartbeat, so an idle stand-in does nothing.
        "controllers": "*,-node-lifecycle-controller",
        "service-account-private-key-file": box.key("accounts"),
        "root-ca-file": box.certificate(),
        "flex-volume-plugin-dir": "volume-plugins",
        "concurrent-deployment-syncs": 20,
        "concurrent-replicaset-syncs": 20,
        "concurrent-statefulset-syncs": 20,
    }
    return await _run(box, "kube-controller-manager", flags)


async def scheduler(box: Sandbox) -> AbstractAsyncContextManager[Child]:
    return await _run(box, "kube-scheduler", _client_flags(box))


def _client_flags(box: Sandbox) -> dict[str, object]:
    return {
        "kubeconfig": box.system_kubeconfig,
        "leader-elect": "false",
        "secure-port": 0,
        "kube-api-qps": 1000,
        "kube-api-burst": 2000,
    }


async def _run(
    box: Sandbox, name: str, flags: dict[str, object], grace: float = 0
) -> AbstractAsyncContextManager[Child]:
    """Runs a component. Only etcd needs a grace period; the API server would drain watches for a minute."""
    # Not our environment: ETCD_*, proxy and KUBERNETES_* variables would change what these programs do.
    env = {
        "PATH": os.defpath,
        "ETCD_UNSUPPORTED_ARCH": platform.machine().replace("aarch64", "arm64"),
        # Collecting garbage less often shortens the start.
        "GOGC": "200",
    }
    arguments = [f"--{flag}={value}" for flag, value in flags.items()]
    log = box.folder / f"{name}.log"
    return running(await program(name), *arguments, log=log, cwd=box.folder, env=env, grace=grace)
