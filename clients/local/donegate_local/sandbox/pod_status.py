"""Computes the status that a kubelet would report for a pod."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256

from donegate.core.objects import Obj, dig

HOST_IP = "10.243.0.1"
CREATING, BAD_CONFIG = "ContainerCreating", "CreateContainerConfigError"


@dataclass(frozen=True)
class Dependency:
    """A ConfigMap or Secret, or one key of it, without which a pod cannot start."""

    kind: str
    name: str
    key: str | None = None
    container: str | None = None  # None for a volume, which blocks the whole pod

    def error(self, found: Obj | None, namespace: str) -> str | None:
        if found is None:
            return f'{self.kind.lower()} "{self.name}" not found'
        if self.key and not any(self.key in dig(found, part, default={}) for part in ("data", "binaryData")):
            return f"couldn't find key {self.key} in {self.kind} {namespace}/{self.name}"
        return None


def dependencies(pod: Obj) -> Iterator[Dependency]:
    spec = pod["spec"]
    containers = [*spec.get("initContainers", []), *spec["containers"]]
    mounted = {mount["name"] for container in containers for mount in container.get("volumeMounts", [])}
    for volume in spec.get("volumes", []):
        if volume["name"] in mounted:
            for source in [volume, *dig(volume, "projected", "sources", default=[])]:
                yield from _required(source, "configMap", "secret", None)
    for container in containers:
        for source in container.get("envFrom", []):
            yield from _required(source, "configMapRef", "secretRef", container["name"])
        for variable in container.get("env", []):
            yield from _required(
                variable.get("valueFrom", {}), "configMapKeyRef", "secretKeyRef", container["name"]
            )


def _required(source: Obj, config_map: str, secret: str, container: str | None) -> Iterator[Dependency]:
    for field, kind in ((config_map, "ConfigMap"), (secret, "Secret")):
        reference = source.get(field)
        if reference and not reference.get("optional"):
            name = reference.get("name") or reference.get("secretName", "")
            for item in reference.get("items") or [reference]:
                yield Dependency(kind, name, item.get("key"), container)


def awaits_start(pod: Obj) -> bool:
    """Says whether to start the pod. A status written by others, as to simulate a crash, is kept."""
    status = pod["status"]
    statuses = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
    reasons = {dig(each, "state", "waiting", "reason") for each in statuses}
    return status["phase"] == "Pending" and (not reasons or bool(reasons & {CREATING, BAD_CONFIG}))


def pending(pod: Obj, dependency: Dependency, message: str, now: str) -> Obj:
    def state(container: Obj, _: bool) -> Obj:
        if container["name"] == dependency.container:
            return {"waiting": {"reason": BAD_CONFIG, "message": message}}
        return {"waiting": {"reason": CREATING}}

    return _status(pod, "Pending", state, now)


def started(pod: Obj, ip: str, now: str) -> Obj:
    """Returns the status of a ready pod. A Job's pod has already succeeded."""
    finishes = any(owner["kind"] == "Job" for owner in pod["metadata"].get("ownerReferences", []))

    def state(container: Obj, is_init: bool) -> Obj:
        if finishes or (is_init and container.get("restartPolicy") != "Always"):
            return {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": now, "finishedAt": now}}
        return {"running": {"startedAt": now}}

    return _status(pod, "Succeeded" if finishes else "Running", state, now) | {
        "podIP": ip,
        "podIPs": [{"ip": ip}],
    }


def _status(pod: Obj, phase: str, state: Callable[[Obj, bool], Obj], now: str) -> Obj:
    spec = pod["spec"]
    reason = {"Pending": "ContainersNotReady", "Succeeded": "PodCompleted"}.get(phase)
    initializing = phase == "Pending" and spec.get("initContainers")
    conditions = {
        "PodReadyToStartContainers": reason,
        "Initialized": "ContainersNotInitialized" if initializing else None,
        "ContainersReady": reason,
        "Ready": reason or ("ReadinessGatesNotReady" if spec.get("readinessGates") else None),
        "PodScheduled": None,
    }
    return {
        "phase": phase,
        "hostIP": HOST_IP,
        "hostIPs": [{"ip": HOST_IP}],
        "startTime": pod["status"].get("startTime", now),
        "conditions": [
            {"type": name, "status": str(not why_not), "reason": why_not, "lastTransitionTime": now}
            for name, why_not in conditions.items()
        ],
        "initContainerStatuses": [
            _container(pod, each, state(each, True)) for each in spec.get("initContainers", [])
        ],
        "containerStatuses": [_container(pod, each, state(each, False)) for each in spec["containers"]],
    }


def _container(pod: Obj, container: Obj, state: Obj) -> Obj:
    name, image = container["name"], container["image"]
    status = {
        "name": name,
        "image": image,
        "imageID": "",
        "state": state,
        "started": "running" in state,
        "ready": "running" in state or ("terminated" in state and container not in pod["spec"]["containers"]),
        "restartCount": 0,
    }
    if "waiting" not in state:
        status["imageID"] = f"sandbox://{image}"
        status["containerID"] = "sandbox://" + sha256(f"{pod['metadata']['uid']}/{name}".encode()).hexdigest()
    return status
