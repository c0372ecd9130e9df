"""Checks the selectors and ports of NetworkPolicies."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from donegate.checks.network_policies import isolates
from donegate.checks.pod_sources import PodSource
from donegate.checks.scan import MAX_COMPARED, Scan, name_of, only
from donegate.checks.types.wired.address_sources import in_variables
from donegate.checks.types.wired.selection import SelectedPods, serves
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector

# OpenShift's DNS pods listen on the second.
_DNS_PORTS = (53, 5353)


def policy(scan: Scan) -> None:
    pods = SelectedPods(scan, scan.spec["podSelector"].mapping)
    if format_selector(pods.selector) and pods.require(scan.spec["podSelector"]):
        for port in (port for rule in scan.spec["ingress"] for port in rule["ports"]):
            if isinstance(port["port"].value, str):
                pods.require_port(port["port"], port["protocol"].text or "TCP")
            elif port["port"] and not port["endPort"]:
                _not_the_services_port(scan, pods, port["port"])
    if any(peer["podSelector"] for rule in scan.spec["egress"] for peer in rule["to"]):
        _may_resolve_names(scan, pods)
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


def _may_resolve_names(scan: Scan, pods: SelectedPods) -> None:
    for pod in islice(pods, MAX_COMPARED):
        if _allows(scan, pod, "egress", partial(_reaches_dns, scan.namespace)):
            continue
        services = {name_of(service) for service in scan.installed("Service", scan.namespace)}
        hosts = (address.host for address in in_variables(scan, FieldPath(pod.spec)))
        if named := [host for host in hosts if host.partition(".")[0] in services]:
            wanted = f"a rule for DNS (UDP port 53), because {pod.title} looks up {named[0]}"
            scan.report("wired/policy-dns", scan.spec["egress"], wanted, "none in any policy")
            return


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


def _reaches_dns(namespace: str | None, rule: FieldPath) -> bool:
    same_namespace_only = rule["to"] and all(set(peer.mapping) == {"podSelector"} for peer in rule["to"])
    is_open = any(_opens(port, "UDP", rule) for port in _DNS_PORTS)
    return is_open and (namespace == "kube-system" or not same_namespace_only)
