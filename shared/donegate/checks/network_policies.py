"""What NetworkPolicies mean together: the ports on which one end may connect to another."""

from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_network

from donegate.checks.inspection import name_of
from donegate.checks.pod_sources import Port
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import selects

PROTOCOLS = ("TCP", "UDP", "SCTP")
# A protocol, and the first and last port.
Span = tuple[str, int, int]
EVERY_PORT: list[Span] = [(protocol, 1, 65535) for protocol in PROTOCOLS]
Address = IPv4Address | IPv6Address


@dataclass(frozen=True)
class End:
    """A pod, real or possible, or an address outside the cluster."""

    title: str
    namespace: str = ""
    namespace_labels: Obj = field(default_factory=dict)
    labels: Obj = field(default_factory=dict)
    ports: tuple[Port, ...] = ()
    address: Address | None = None
    pod_address: Address | None = None


@dataclass(frozen=True)
class Opening:
    """What one end's policies say about the other end."""

    spans: list[Span]
    # The policies that isolate this end, and those of them that let the other end through.
    isolated_by: list[str]
    allowed_by: dict[str, list[Span]]


def opening(policies: list[Obj], direction: str, own: End, other: End) -> Opening:
    """`direction` is ingress or egress, and `policies` are those of `own`'s namespace."""
    isolating = [
        policy for policy in policies if own.address is None and isolates(policy, direction, own.labels)
    ]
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
    spans = [span for each in allowed_by.values() for span in each] if isolating else EVERY_PORT
    return Opening(spans, list(allowed_by), allowed_by)


def governs(policy: Obj, direction: str) -> bool:
    spec = FieldPath(policy)["spec"]
    types = spec["policyTypes"].texts or ["Ingress", *(["Egress"] if spec["egress"] else [])]
    return direction.title() in types


def isolates(policy: Obj, direction: str, pod_labels: Obj) -> bool:
    return governs(policy, direction) and selects(dig(policy, "spec", "podSelector"), pod_labels)


def peers_of(rule: FieldPath) -> list[FieldPath]:
    return [*rule["from"], *rule["to"]]


def _admits(peers: list[FieldPath], namespace: str, other: End) -> bool:
    return not peers or any(_is_peer(peer, namespace, other) for peer in peers)


def _is_peer(peer: FieldPath, namespace: str, other: End) -> bool:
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
    # Only the block of all addresses is sure to hold a pod whose address is not known.
    if address is None:
        return network.prefixlen == 0 and not excepted
    return address in network and not any(address in each for each in excepted)


def _spans(ports: FieldPath, destination: End) -> list[Span]:
    spans: list[Span] = []
    for entry in ports:
        protocol, port = entry["protocol"].text or "TCP", entry["port"].value
        if isinstance(port, str):
            spans += named_spans(destination, port, protocol)
        else:
            spans.append((protocol, port or 1, entry["endPort"].value or port or 65535))
    return spans if ports else EVERY_PORT


def named_spans(pod: End, name: str, protocol: str | None) -> list[Span]:
    named = (port for port in pod.ports if port.name == name and protocol in (None, port.protocol))
    return [(port.protocol, port.number, port.number) for port in named]


def overlap(ours: list[Span], theirs: list[Span]) -> list[Span]:
    return [
        (protocol, max(first, start), min(last, end))
        for protocol, first, last in ours
        for same, start, end in theirs
        if protocol == same and max(first, start) <= min(last, end)
    ]
