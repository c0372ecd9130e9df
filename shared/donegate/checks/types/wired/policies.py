"""Checks the selectors and ports of NetworkPolicies."""

from collections.abc import Callable
from functools import partial

from donegate.checks.network_policies import isolates
from donegate.checks.pod_sources import PodSource
from donegate.checks.scan import Scan, name_of, only
from donegate.checks.types.wired.selection import SelectedPods, serves
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector


def policy(scan: Scan) -> None:
    pods = SelectedPods(scan, scan.spec["podSelector"].mapping)
    if format_selector(pods.selector) and pods.require(scan.spec["podSelector"]):
        for port in (port for rule in scan.spec["ingress"] for port in rule["ports"]):
            if isinstance(port["port"].value, str):
                pods.require_port(port["port"], port["protocol"].text or "TCP")
            elif port["port"] and not port["endPort"]:
                _not_the_services_port(scan, pods, port["port"])
    types = scan.spec["policyTypes"]
    for direction, side in (("Ingress", "from"), ("Egress", "to")):
        rules = scan.spec[direction.lower()]
        if types and direction not in types.texts and any(rules):
            wanted = f"{direction}, or the {direction.lower()} rules are ignored"
            scan.report("wired/policy-types", types, wanted, only(types.texts))
        for peer in (peer for rule in rules for peer in rule[side]):
            _absent_peer(scan, peer)


def _absent_peer(scan: Scan, peer: FieldPath) -> None:
    selector = peer["podSelector"].mapping
    if selector and peer["namespaceSelector"].value is None and not any(SelectedPods(scan, selector)):
        scan.warn("wired/policy-peer", peer, f"pods labelled {format_selector(selector)}", "none yet")


def _not_the_services_port(scan: Scan, pods: SelectedPods, port: FieldPath) -> None:
    """Detects a Service's port in a policy. Policies apply after it is translated to the targetPort."""
    if any(pods.declared_as(port)):
        return
    pod = next(iter(pods))
    for service in scan.installed("Service", scan.namespace):
        targets = pod.targets_of(service) if serves(service, pod.labels) else {}
        target = targets.get(port.value)
        if target and not _allows(scan, pod, "ingress", partial(_opens, target, "TCP")):
            found = f"{port.text}, the port of Service {name_of(service)}"
            scan.report("wired/policy-port", port, f"the pods' port {target}", found)


def _allows(scan: Scan, pod: PodSource, direction: str, fits: Callable[[FieldPath], bool]) -> bool:
    """Returns whether the pod is not isolated, or a rule of some policy satisfies `fits`."""
    policies = scan.installed("NetworkPolicy.networking.k8s.io", scan.namespace) or [scan.root.mapping]
    own = [policy for policy in policies if isolates(policy, direction, pod.labels)]
    return not own or any(fits(rule) for policy in own for rule in FieldPath(policy)["spec"][direction])


def _opens(number: int, protocol: str, rule: FieldPath) -> bool:
    """Returns whether the rule allows the port. A named port is assumed to match."""
    entries = (entry for entry in rule["ports"] if (entry["protocol"].text or "TCP") == protocol)
    ranges = ((entry["port"].value, entry["endPort"].value or entry["port"].value) for entry in entries)
    return not rule["ports"] or any(not isinstance(low, int) or low <= number <= high for low, high in ranges)
