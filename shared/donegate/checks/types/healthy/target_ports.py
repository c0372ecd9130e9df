"""Detects a Service whose targetPort refuses connections.

Its endpoints are ready anyway, and containerPort is only informational, so only a connection shows this.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from ipaddress import ip_address
from math import ceil, log

from donegate.checks.cluster_view import Unreadable, gather
from donegate.checks.context import CheckContext
from donegate.checks.network_policies import NetPeer, allowed_ports, overlap
from donegate.checks.pod_sources import PodSource, serving_containers
from donegate.checks.probes import PortProbe
from donegate.checks.results import CheckResult, broken, broken_after, named
from donegate.checks.types.healthy.network import pods_behind
from donegate.checks.types.healthy.status_lag import steady_since
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.fields import containers, group, is_true, labels

# Without a readiness probe, a pod is ready before its server is.
_SERVER_STARTS = timedelta(seconds=60)
_CHANCE_TO_MISS, _MOST_TRIES = 1e-5, 60
_ANYONE = NetPeer("anyone", address=ip_address("192.0.2.1"))


def refused_target_port(obj: Obj, context: CheckContext) -> CheckResult | None:
    # A headless Service forwards nothing, and often has a port just to be valid.
    if (group(obj), obj["kind"]) != ("", "Service") or dig(obj, "spec", "clusterIP") in (None, "", "None"):
        return None
    with suppress(Unreadable):
        pods = pods_behind(obj, context)
        if pods and not _is_simulated(pods[0]) and (found := _refusal(obj, pods, context)):
            problem = broken("healthy/target-port", obj, "spec.ports", "an open targetPort", found)
            return broken_after(max(map(steady_since, pods)) + _SERVER_STARTS, context.now, problem)
    return None


def _refusal(service: Obj, pods: list[Obj], context: CheckContext) -> str:
    """Describes the refused port, or returns "". Charts declare unused ports, so one open port is enough."""
    source, uids = PodSource.of(pods[0]), frozenset(pod["metadata"]["uid"] for pod in pods)
    numbers_of = [(pod, {port.number for port in PodSource.of(pod).ports}) for pod in pods]
    declared = sorted({number for _, own in numbers_of for number in own})
    where = (service["metadata"]["namespace"], service["metadata"]["name"])
    ports = [PortProbe(*where, port, target, uids) for port, target in source.targets_of(service).items()]

    def refuses(port: PortProbe) -> bool:
        return _is_open_to_anyone(port.target, pods[0], context) and bool(context.ask(port))

    for port in (port for port in ports if port.target in declared and _is_numbered(service, port.target)):
        undeclared = [pod for pod, own in numbers_of if port.target not in own and is_true(pod, "Ready")]
        if undeclared and refuses(replace(port, tries=_tries_to_reach(undeclared, pods))):
            pod = named(undeclared[0])
            return f"targetPort {port.target} refuses connections; the selector also matches {pod}"
    unlisted = [port for port in ports if declared and port.target not in declared]
    for port, refused in zip(unlisted, gather(unlisted, refuses), strict=True):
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
    """Returns whether the targetPort is a number. A named one skips the pods that do not declare it."""
    return any(port.get("targetPort", port["port"]) == target for port in service["spec"]["ports"])


def _tries_to_reach(undeclared: list[Obj], pods: list[Obj]) -> int:
    """Returns how many tries it takes to reach one of these pods, since the proxy picks at random."""
    return min(ceil(log(_CHANCE_TO_MISS, 1 - len(undeclared) / len(pods))), _MOST_TRIES)


def _probed(pod: PodSource) -> set[int | None]:
    """Returns the readiness probes' ports, on which a ready pod is known to listen."""
    probes = (container["readinessProbe"] for container in serving_containers(FieldPath(pod.spec)))
    handlers = (probe["httpGet"] or probe["tcpSocket"] or probe["grpc"] for probe in probes)
    return {pod.number_of(handler["port"].value) for handler in handlers if not handler["host"]}


def _is_open_to_anyone(port: int, pod: Obj, context: CheckContext) -> bool:
    """Returns whether NetworkPolicies allow all sources. Some plugins refuse denied connections."""
    namespace = pod["metadata"]["namespace"]
    policies = context.find("NetworkPolicy", namespace, None, "networking.k8s.io/v1")
    own = NetPeer("pod", namespace, labels=labels(pod), ports=tuple(PodSource.of(pod).ports))
    return bool(overlap(allowed_ports(policies, "ingress", own, _ANYONE).spans, [("TCP", port, port)]))


def _is_simulated(pod: Obj) -> bool:
    """Returns whether this is a sandbox pod, which runs nothing. Its IP may belong to something else."""
    return any(status.get("containerID", "").startswith("sandbox://") for _, status in containers(pod))
