"""Evaluates the NetworkPolicies between a workload and a Service that it calls."""

from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address
from itertools import islice

from donegate.checks.cluster_view import ClusterView, NotRecorded, Unreadable
from donegate.checks.network_policies import NetPeer, allowed_ports, isolates, overlap, peers_of
from donegate.checks.pod_sources import PodSource, pod_sources
from donegate.checks.scan import labels_of, name_of
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath

# OpenShift's DNS pods listen on the second.
_DNS_PORTS = (53, 5353)


def policies_in(namespace: str, cluster: ClusterView) -> list[Obj]:
    with suppress(NotRecorded):
        return cluster.find("NetworkPolicy", namespace, None, "networking.k8s.io/v1")
    return []


def denial(client: PodSource, service: Obj, port: int | None, cluster: ClusterView) -> str:
    """Says which policies deny the connection to every pod of the Service, or returns ""."""
    namespace, selector = service["metadata"]["namespace"], dig(service, "spec", "selector")
    egress, ingress = policies_in(client.namespace, cluster), policies_in(namespace, cluster)
    if not (selector and (egress or ingress)) or client.spec.get("hostNetwork"):
        return ""
    source, found = _peer(client, cluster), ""
    for server in islice(pod_sources(cluster, namespace, {"matchLabels": selector}), 3):
        destination, wanted = _peer(server, cluster), _target_ports(service, port, server)
        sides = {
            "egress": allowed_ports(egress, "egress", source, destination),
            "ingress": allowed_ports(ingress, "ingress", destination, source),
        }
        closed = [direction for direction, allowed in sides.items() if not overlap(allowed.spans, wanted)]
        if not (closed and wanted):
            return ""
        names = ", ".join(sides[closed[0]].allowed_by)
        found = (
            f"no {closed[0]} rule of NetworkPolicy {names} allows it to {server.title}, port {wanted[0][1]}"
        )
    return found


def _target_ports(service: Obj, port: int | None, server: PodSource) -> list[tuple[str, int, int]]:
    """Returns the pod's ports. Policies apply after a Service's port is translated to its targetPort."""
    is_headless = dig(service, "spec", "clusterIP") == "None"
    spans = [("TCP", port, port)] if port and is_headless else []
    for entry in dig(service, "spec", "ports", default=()):
        target = server.number_of(entry.get("targetPort") or entry["port"])
        if target and port in (None, entry["port"]):
            spans.append((entry.get("protocol", "TCP"), target, target))
    return spans


def _peer(pod: PodSource, cluster: ClusterView) -> NetPeer:
    labels = {"kubernetes.io/metadata.name": pod.namespace}
    with suppress(Unreadable):
        labels |= labels_of(cluster.get("Namespace", None, pod.namespace, "v1") or {})
    peer = NetPeer(pod.title, pod.namespace, labels, pod.labels, tuple(pod.ports))
    with suppress(NotRecorded):
        for running in cluster.find("Pod", pod.namespace, {"matchLabels": pod.labels}, "v1"):
            if address := dig(running, "status", "podIP"):
                return replace(peer, pod_address=ip_address(address))
    return peer


def dns_denial(client: PodSource, cluster: ClusterView) -> str:
    """Says which policies keep the pod from looking up names, or returns ""."""
    own = [one for one in policies_in(client.namespace, cluster) if isolates(one, "egress", client.labels)]
    rules = (rule for policy in own for rule in FieldPath(policy)["spec"]["egress"])
    if not own or client.spec.get("hostNetwork") or any(_reaches_dns(client, rule) for rule in rules):
        return ""
    return f"no egress rule of NetworkPolicy {', '.join(map(name_of, own))} allows DNS (UDP port 53)"


def _reaches_dns(client: PodSource, rule: FieldPath) -> bool:
    """The DNS pods' labels vary, so any peer outside the namespace is assumed to include them."""
    peers = peers_of(rule)
    same_namespace_only = peers and all(set(peer.mapping) == {"podSelector"} for peer in peers)
    ranges = (
        (entry["port"].value, entry["endPort"].value or entry["port"].value)
        for entry in rule["ports"]
        if entry["protocol"].text == "UDP"
    )
    is_open = not rule["ports"] or any(
        not isinstance(low, int) or low <= port <= high for low, high in ranges for port in _DNS_PORTS
    )
    return is_open and (client.namespace == "kube-system" or not same_namespace_only)
