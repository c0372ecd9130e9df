"""A Service that sends to a port on which nothing listens has ready endpoints all the same.

What a container declares is only information, so no manifest can show this fault. A refused connection does.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from ipaddress import ip_address
from math import ceil, log

from donegate.checks.cluster_view import CheckResult, Unreadable, each
from donegate.checks.context import CheckContext
from donegate.checks.network_policies import End, opening, overlap
from donegate.checks.pod_sources import PodSource, serving_containers
from donegate.checks.probes import PortProbe
from donegate.checks.results import broken, broken_after, named
from donegate.checks.types.healthy.network import pods_behind
from donegate.checks.types.healthy.pods import containers
from donegate.checks.types.healthy.status_lag import steady_since
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.fields import group, is_true, labels

# Without a readiness probe, a pod is ready before its server is.
_SERVER_STARTS = timedelta(seconds=60)
_CHANCE_TO_MISS, _MOST_TRIES = 1e-5, 60
_ANYONE = End("anyone", address=ip_address("192.0.2.1"))


def nothing_listens(obj: Obj, scene: CheckContext) -> CheckResult | None:
    # A headless Service forwards nothing, and often has a port just to be valid.
    if (group(obj), obj["kind"]) != ("", "Service") or dig(obj, "spec", "clusterIP") in (None, "", "None"):
        return None
    with suppress(Unreadable):
        pods = pods_behind(obj, scene)
        if pods and not _is_stood_in_for(pods[0]) and (found := _refusal(obj, pods, scene)):
            trouble = broken(obj, "spec.ports", "a targetPort on which its pods listen", found)
            return broken_after(max(map(steady_since, pods)) + _SERVER_STARTS, scene.now, trouble)
    return None


def _refusal(service: Obj, pods: list[Obj], scene: CheckContext) -> str:
    """Charts declare ports that they do not use, so of the declared ones it is enough that one listens."""
    source, uids = PodSource.of(pods[0]), frozenset(pod["metadata"]["uid"] for pod in pods)
    numbers_of = [(pod, {port.number for port in PodSource.of(pod).ports}) for pod in pods]
    declared = sorted({number for _, own in numbers_of for number in own})
    where = (service["metadata"]["namespace"], service["metadata"]["name"])
    ports = [PortProbe(*where, port, target, uids) for port, target in source.targets_of(service).items()]

    def refuses(port: PortProbe) -> bool:
        return _is_open_to_anyone(port.target, pods[0], scene) and bool(scene.ask(port))

    for port in (port for port in ports if port.target in declared and _is_numbered(service, port.target)):
        strays = [pod for pod, own in numbers_of if port.target not in own and is_true(pod, "Ready")]
        if strays and refuses(replace(port, tries=_to_hit(strays, pods))):
            return f"targetPort {port.target} refuses connections; the selector also takes {named(strays[0])}"
    doubtful = [port for port in ports if declared and port.target not in declared]
    for port, refused in zip(doubtful, each(doubtful, refuses), strict=True):
        if refused:
            only = ", ".join(map(str, declared))
            return f"targetPort {port.target} refuses connections; its pods declare only {only}"
    targets = sorted({port.target for port in ports})
    is_whole = len(ports) == len(service["spec"].get("ports", ()))
    if not (ports and is_whole) or _probed(source).intersection(targets) or not all(map(refuses, ports)):
        return ""
    numbers = ", ".join(map(str, targets))
    return f"targetPort {numbers} refuses connections: the server uses another port, or only 127.0.0.1"


def _is_numbered(service: Obj, target: int) -> bool:
    """By its name, a port passes over the pods that lack it."""
    return any(port.get("targetPort", port["port"]) == target for port in service["spec"]["ports"])


def _to_hit(strays: list[Obj], pods: list[Obj]) -> int:
    """The proxy picks a pod at random."""
    return min(ceil(log(_CHANCE_TO_MISS, 1 - len(strays) / len(pods))), _MOST_TRIES)


def _probed(pod: PodSource) -> set[int | None]:
    """The kubelet connects to these at the pod's address, so a ready pod listens on them."""
    probes = (container["readinessProbe"] for container in serving_containers(FieldPath(pod.spec)))
    handlers = (probe["httpGet"] or probe["tcpSocket"] or probe["grpc"] for probe in probes)
    return {pod.number_of(handler["port"].value) for handler in handlers if not handler["host"]}


def _is_open_to_anyone(port: int, pod: Obj, scene: CheckContext) -> bool:
    """Some network plugins refuse, rather than drop, what a policy does not allow."""
    namespace = pod["metadata"]["namespace"]
    policies = scene.find("NetworkPolicy", namespace, None, "networking.k8s.io/v1")
    own = End("pod", namespace, labels=labels(pod), ports=tuple(PodSource.of(pod).ports))
    return bool(overlap(opening(policies, "ingress", own, _ANYONE).spans, [("TCP", port, port)]))


def _is_stood_in_for(pod: Obj) -> bool:
    """In the sandbox nothing runs, and a pod's address may be that of something else."""
    return any(status.get("containerID", "").startswith("sandbox://") for _, status in containers(pod))
