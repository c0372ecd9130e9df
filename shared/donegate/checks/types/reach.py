"""`reach`: whether the NetworkPolicies, taken together, allow a connection.

Both "allowed" and "denied" must hold for every pod at both ends, so neither is the other's negation.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from ipaddress import ip_address
from itertools import chain, islice, product

from donegate.checks.cluster_view import CheckResult, ClusterView
from donegate.checks.inspection import labels_of, name_of
from donegate.checks.network_policies import (
    EVERY_PORT,
    Address,
    End,
    Span,
    governs,
    in_block,
    named_spans,
    opening,
    overlap,
    peers_of,
)
from donegate.checks.pod_sources import pod_sources
from donegate.checks.possible_peers import ANOTHER, TooManyLabels, addresses, label_sets
from donegate.core.objects import Obj, dig
from donegate.criteria.outcomes import Finding
from donegate.criteria.reach_type import Peer, Reach
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector, parse_selector, selects

_NAME = "kubernetes.io/metadata.name"
_PLUGIN = "this judges the NetworkPolicies; whether the network plugin enforces them was not verified"


def reach(check: Reach, world: ClusterView) -> CheckResult:
    question = _Question(check, world)
    try:
        findings = tuple(islice(question.findings(), 5))
    except TooManyLabels:
        return CheckResult("unknown", "the policies tell too many kinds of pod apart: give `from` a selector")
    notes = tuple(dict.fromkeys([_PLUGIN, *question.notes]))
    if findings:
        reason = f"{findings[0].object}: wanted {findings[0].wanted}; found {findings[0].found}"
        return CheckResult("broken", reason, findings, notes, may_arrive=True)
    if check.source:
        said = f"{'allow' if check.allowed else 'deny'} {check.source}"
    else:
        said = f"allow only {', '.join(check.only_from or ()) or 'nothing'}"
    return CheckResult("ok", f"the policies {said} to reach {check.to}{question.on_port}", notes=notes)


class _Question:
    def __init__(self, check: Reach, world: ClusterView) -> None:
        self.check = check
        self.world = world
        self.notes: list[str] = []
        self.protocol = check.protocol or ("TCP" if isinstance(check.port, int) else None)
        port = "/".join(str(part) for part in (check.port, self.protocol) if part)
        self.on_port = f" on {port}" if port else ""
        self.namespaces = [peer.namespace for peer in (check.to, check.source) if peer and peer.namespace]
        self._addresses: dict[str, list[Address]] = {}
        self._policies: dict[str, list[Obj]] = {"": []}

    def findings(self) -> Iterator[Finding]:
        check = self.check
        destinations = self.ends(check.to)
        if not destinations:
            yield Finding(object=str(check.to), field="to", wanted="at least one pod", found="none")
        for destination in destinations:
            if not self.asked(destination):
                wanted = f"a port named {check.port}"
                yield Finding(object=destination.title, field="port", wanted=wanted, found="none")
            elif check.source is None:
                yield from self.only_from(check.only_from or (), destination)
            else:
                yield from self.failures(self.sources(check.source, destination), destination, check.allowed)

    def only_from(self, namespaces: tuple[str, ...], destination: End) -> Iterator[Finding]:
        for name in namespaces:
            possible = self.possible_pods(self.in_namespace(name), destination)
            if all(any(self.failures([source], destination, True)) for source in possible):
                yield from self.failures([self.in_namespace(name)], destination, True)
        yield from self.failures(self.outsiders(namespaces, destination), destination, False)

    def outsiders(self, allowed: tuple[str, ...], destination: End) -> Iterator[End]:
        """The destination's own namespace counts too. Their egress is no defence, since they control it."""
        present = {name_of(each): labels_of(each) for each in self.world.find("Namespace", None, None, "v1")}
        peers = self.peers(destination.namespace, "ingress")
        selectors = [peer["namespaceSelector"].mapping for peer in peers]
        named = (labels.get(_NAME, ANOTHER) for each in selectors for labels in label_sets(each))
        for name in dict.fromkeys(chain([destination.namespace], present, [ANOTHER], named)):
            if name not in allowed:
                place = End(f"a pod in {name}", name, {**present.get(name, {}), _NAME: name})
                yield from self.possible_pods(place, destination, with_egress=False)
        yield from self.ends(Peer(ip="0.0.0.0/0")) + self.ends(Peer(ip="::/0"))

    def sources(self, peer: Peer, destination: End) -> Iterable[End]:
        if peer.ip:
            return self.ends(peer)
        place = self.in_namespace(peer.namespace or "")
        if not self.check.allowed and not peer.selector:
            return self.possible_pods(place, destination)
        if present := self.ends(peer):
            return present
        self.notes.append(f"there are no {peer} yet, so a pod with just those labels was judged")
        labels = next(label_sets(parse_selector(peer.selector or "")), {})
        return [_labelled(place, labels)]

    def possible_pods(self, place: End, destination: End, *, with_egress: bool = True) -> Iterator[End]:
        """A pod for each set of labels that might get through."""
        policies = self.policies(place.namespace) if with_egress else []
        egress = [
            FieldPath(each).at("spec.podSelector").mapping for each in policies if governs(each, "egress")
        ]
        ingress = [peer["podSelector"].mapping for peer in self.peers(destination.namespace, "ingress")]
        for required in ({}, *filter(None, ingress)):
            sets = label_sets(required, egress) if egress else islice(label_sets(required), 1)
            yield from (_labelled(place, labels) for labels in sets)

    def ends(self, peer: Peer) -> list[End]:
        if peer.ip:
            return [End(f"address {each}", address=each) for each in addresses(peer.ip, self.blocks)]
        place = self.in_namespace(peer.namespace or "")
        selectors = self.pod_selectors()
        distinct: dict[object, End] = {}
        for pod in pod_sources(self.world, peer.namespace, parse_selector(peer.selector or "")):
            title = f"{pod.title} in {pod.namespace}"
            end = replace(place, title=title, labels=pod.labels, ports=tuple(pod.ports))
            # Pods that no policy tells apart are judged once.
            distinct.setdefault((end.ports, *(selects(each, end.labels) for each in selectors)), end)
            if pod.spec.get("hostNetwork"):
                self.notes.append(f"{title} uses the host's network, where most plugins apply no policy")
        # A namespace can be closed before it has any pods.
        is_closed = peer is self.check.to and not (self.check.source and self.check.allowed)
        return list(distinct.values()) or ([place] if is_closed and not peer.selector else [])

    @cached_property
    def all_peers(self) -> list[FieldPath]:
        ways = product(self.namespaces, ("ingress", "egress"))
        return [peer for namespace, direction in ways for peer in self.peers(namespace, direction)]

    @cached_property
    def blocks(self) -> list[FieldPath]:
        return [peer["ipBlock"] for peer in self.all_peers if peer["ipBlock"]]

    def pod_selectors(self) -> list[Obj]:
        specs = [FieldPath(policy)["spec"] for name in self.namespaces for policy in self.policies(name)]
        return [holder["podSelector"].mapping for holder in (*specs, *self.all_peers)]

    def in_namespace(self, name: str) -> End:
        namespace = self.world.get("Namespace", None, name, "v1")
        if namespace is None:
            self.notes.append(f"namespace {name} does not exist yet, so it was judged by its name alone")
        return End(f"a pod in {name}", name, {**labels_of(namespace or {}), _NAME: name})

    def policies(self, namespace: str) -> list[Obj]:
        if namespace not in self._policies:
            self._policies[namespace] = self.world.find(
                "NetworkPolicy", namespace, None, "networking.k8s.io/v1"
            )
        return self._policies[namespace]

    def peers(self, namespace: str, direction: str) -> list[FieldPath]:
        rules = (rule for policy in self.policies(namespace) for rule in FieldPath(policy)["spec"][direction])
        return [peer for rule in rules for peer in peers_of(rule)]

    def asked(self, destination: End) -> list[Span]:
        port = self.check.port
        if isinstance(port, str):
            return named_spans(destination, port, self.protocol)
        spans = [(protocol, port or first, port or last) for protocol, first, last in EVERY_PORT]
        return [span for span in spans if self.protocol in (None, span[0])]

    def failures(self, sources: Iterable[End], destination: End, wanted: bool) -> Iterator[Finding]:
        with_egress = wanted or bool(self.check.source)
        for source in sources:
            for ends in product(self.addressed(source), self.addressed(destination)):
                connects, why = self.connects(*ends, with_egress=with_egress)
                if connects != wanted:
                    asked = f"{'allowed' if wanted else 'denied'} from {source.title}{self.on_port}"
                    yield Finding(object=destination.title, field="NetworkPolicies", wanted=asked, found=why)
                    break

    def addressed(self, end: End) -> list[End]:
        """Most plugins apply an ipBlock to pods too. A pod may get any address that its neighbours have."""
        if end.address is not None or not self.blocks:
            return [end]
        near = [end.namespace] if end.namespace in self.namespaces else []
        known = next(filter(None, map(self.pod_addresses, [*near, *self.namespaces])), [])
        return [replace(end, pod_address=address) for address in known] or [end]

    def pod_addresses(self, namespace: str) -> list[Address]:
        """One for each way in which the blocks see them."""
        if namespace not in self._addresses:
            pods = self.world.find("Pod", namespace, None, "v1")
            texts = (dig(pod, "status", "podIP") for pod in pods if not dig(pod, "spec", "hostNetwork"))
            found = map(ip_address, filter(None, texts))
            distinct = {tuple(in_block(block, each) for block in self.blocks): each for each in found}
            self._addresses[namespace] = list(distinct.values())
        return self._addresses[namespace]

    def connects(self, source: End, destination: End, *, with_egress: bool = True) -> tuple[bool, str]:
        ingress = opening(self.policies(destination.namespace), "ingress", destination, source)
        spans = overlap(self.asked(destination), ingress.spans)
        if not spans:
            return False, f"it denied: no ingress rule of {', '.join(ingress.isolated_by)} allows it"
        egress = opening(
            self.policies(source.namespace) if with_egress else [], "egress", source, destination
        )
        if not (spans := overlap(spans, egress.spans)):
            return False, f"it denied: no egress rule of {', '.join(egress.isolated_by)} allows it"
        side = egress if destination.address is not None else ingress
        names = [name for name, allowed in side.allowed_by.items() if overlap(spans, allowed)]
        return (
            True,
            f"it allowed by {', '.join(names)}" if names else "it allowed: no policy isolates the pod",
        )


def _labelled(place: End, labels: Obj) -> End:
    text = format_selector({"matchLabels": labels})
    return replace(place, labels=labels, title=f"{place.title} labelled {text}" if text else place.title)
