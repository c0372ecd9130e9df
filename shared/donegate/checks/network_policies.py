"""Computes the ports on which a set of NetworkPolicies lets one peer connect to another."""

from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_network

from donegate.checks.pod_sources import Port
from donegate.checks.scan import name_of
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import selects

# A protocol, and the first and last port.
Span = tuple[str, int, int]
EVERY_PORT: list[Span] = [(protocol, 1, 65535) for protocol in ("TCP", "UDP", "SCTP")]
Address = IPv4Address | IPv6Address


@dataclass(frozen=True)
class NetPeer:
    """One end of a connection: an existing or hypothetical pod, or an address outside the cluster."""

    title: str
    namespace: str = ""
    namespace_labels: Obj = field(default_factory=dict)
    labels: Obj = field(default_factory=dict)
    ports: tuple[Port, ...] = ()
    address: Address | None = None
    pod_address: Address | None = None


@dataclass(frozen=True)
class AllowedPorts:
    """The ports that the policies of one end allow for the other end."""

    spans: list[Span]
    # Each policy that isolates this end, and the ports that it allows.
    allowed_by: dict[str, list[Span]]


def allowed_ports(policies: list[Obj], direction: str, own: NetPeer, other: NetPeer) -> AllowedPorts:
    """Evaluates the policies of `own`'s namespace for one direction, "ingress" or "egress"."""
    is_pod = own.address is None
    isolating = [policy for policy in policies if is_pod and isolates(policy, direction, own.labels)]
    destination = own if direction == "ingress" else other
    allowed_by = {
        name_of(policy): [
            span
            for rule in FieldPath(policy)["spec"][direction]
            if _admits(peers_of(rule), own.namespace, other)
            for span in _spans(rule["ports"], destination)
        ]
        for policy in isolating
    }
    spans = [span for item in allowed_by.values() for span in item] if isolating else EVERY_PORT
    return AllowedPorts(spans, allowed_by)


def governs(policy: Obj, direction: str) -> bool:
    spec = FieldPath(policy)["spec"]
    types = spec["policyTypes"].texts or ["Ingress", *(["Egress"] if spec["egress"] else [])]
    return direction.title() in types


def isolates(policy: Obj, direction: str, pod_labels: Obj) -> bool:
    return governs(policy, direction) and selects(dig(policy, "spec", "podSelector"), pod_labels)


def peers_of(rule: FieldPath) -> list[FieldPath]:
    return [*rule["from"], *rule["to"]]


def _admits(peers: list[FieldPath], namespace: str, other: NetPeer) -> bool:
    return not peers or any(_is_peer(peer, namespace, other) for peer in peers)


def _is_peer(peer: FieldPath, namespace: str, other: NetPeer) -> bool:
    if block := peer["ipBlock"]:
        return in_block(block, other.address or other.pod_address)
    if other.address is not None:
        return False
    namespaces = peer["namespaceSelector"]
    if namespaces.value is None:
        in_namespace = other.namespace == namespace
    else:
        in_namespace = selects(namespaces.mapping, other.namespace_labels)
    return in_namespace and selects(peer["podSelector"].mapping, other.labels)


def in_block(block: FieldPath, address: Address | None) -> bool:
    network = ip_network(block["cidr"].text, strict=False)
    excepted = [ip_network(cidr, strict=False) for cidr in block["except"].texts]
    # If a pod's address is unknown, only a block of all addresses is certain to contain it.
    if address is None:
        return network.prefixlen == 0 and not excepted
    return address in network and not any(address in item for item in excepted)


def _spans(ports: FieldPath, destination: NetPeer) -> list[Span]:
    spans: list[Span] = []
    for entry in ports:
        protocol, port = entry["protocol"].text or "TCP", entry["port"].value
        if isinstance(port, str):
            spans += named_spans(destination, port, protocol)
        else:
            spans.append((protocol, port or 1, entry["endPort"].value or port or 65535))
    return spans if ports else EVERY_PORT


def named_spans(pod: NetPeer, name: str, protocol: str | None) -> list[Span]:
    named = (port for port in pod.ports if port.name == name and protocol in (None, port.protocol))
    return [(port.protocol, port.number, port.number) for port in named]


def overlap(ours: list[Span], theirs: list[Span]) -> list[Span]:
    return [
        (protocol, max(first, start), min(last, end))
        for protocol, first, last in ours
        for same, start, end in theirs
        if protocol == same and max(first, start) <= min(last, end)
    ]
