"""Stands in for the kubelet: reports pods as running, and removes deleted ones. No container runs."""

from collections.abc import Iterator
from datetime import UTC, datetime
from ipaddress import ip_network
from zlib import crc32

from donegate.core.objects import Obj, dig
from donegate_local.sandbox import pod_status
from donegate_local.sandbox.client import SandboxClient
from donegate_local.sandbox.pod_status import Dependency
from donegate_local.sandbox.reconcile import Reconciler, Requeue

NAME = "sandbox"
POD_NETWORK = ip_network("10.244.0.0/16")


class FakeKubelet:
    def __init__(self, client: SandboxClient) -> None:
        self._client = client
        self._pods = Reconciler(client, "Pod", self._reconcile)
        self._addresses = self._free_addresses()

    async def run(self) -> None:
        await self._pods.run(f"spec.nodeName={NAME}")

    async def _reconcile(self, pod: Obj) -> None:
        if "deletionTimestamp" in pod["metadata"]:
            if pod["metadata"].get("deletionGracePeriodSeconds"):
                await self._client.delete(pod)
        elif pod_status.awaits_start(pod):
            now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            await self._check_dependencies(pod, now)
            await self._client.set_status(pod, pod_status.started(pod, next(self._addresses), now))

    async def _check_dependencies(self, pod: Obj, now: str) -> None:
        # Read from the API server, because a watch could show the pod before its Secret.
        namespace = pod["metadata"]["namespace"]
        found: dict[tuple[str, str], Obj | None] = {}
        for dependency in pod_status.dependencies(pod):
            if (dependency.kind, dependency.name) not in found:
                found[dependency.kind, dependency.name] = await self._client.get(
                    dependency.kind, namespace, dependency.name
                )
            if message := dependency.error(found[dependency.kind, dependency.name], namespace):
                await self._report_pending(pod, dependency, message, now)
                raise Requeue(message)

    async def _report_pending(self, pod: Obj, dependency: Dependency, message: str, now: str) -> None:
        status = pod_status.pending(pod, dependency, message, now)
        if _states(status) != _states(pod["status"]):
            await self._client.set_status(pod, status)
        await self._client.create(_warning(pod, dependency, message, now))

    def _free_addresses(self) -> Iterator[str]:
        while True:
            taken = {dig(pod, "status", "podIP") for pod in self._pods.objects.values()}
            yield from (address for address in map(str, POD_NETWORK.hosts()) if address not in taken)


def _states(status: Obj) -> list[Obj]:
    return [
        each["state"]
        for key in ("initContainerStatuses", "containerStatuses")
        for each in status.get(key, [])
    ]


def _warning(pod: Obj, dependency: Dependency, message: str, now: str) -> Obj:
    """Returns a Warning event. Its name follows from the pod and message, so it is recorded once."""
    subject = {key: pod["metadata"][key] for key in ("namespace", "name", "uid")}
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "namespace": subject["namespace"],
            "name": f"{subject['uid']}.{crc32(message.encode()):x}",
        },
        "involvedObject": {"apiVersion": "v1", "kind": "Pod", **subject},
        "type": "Warning",
        "reason": "Failed" if dependency.container else "FailedMount",
        "message": f"Error: {message}" if dependency.container else f"MountVolume.SetUp failed: {message}",
        "source": {"component": "sandbox-node", "host": NAME},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
