"""NetworkPolicies."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from donegate.checks.inspection import MAX_COMPARED, Inspection, name_of, only
from donegate.checks.network_policies import isolates
from donegate.checks.pod_sources import PodSource
from donegate.checks.types.wired.selection import SelectedPods, serves
from donegate.checks.types.wired.settings import in_variables
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector

# OpenShift's DNS pods listen on the second.
_DNS_PORTS = (53, 5353)


def policy(look: Inspection) -> None:
    pods = SelectedPods(look, look.spec["podSelector"].mapping)
    if format_selector(pods.selector) and pods.require(look.spec["podSelector"]):
        for port in (port for rule in look.spec["ingress"] for port in rule["ports"]):
            if isinstance(port["port"].value, str):
                pods.require_port(port["port"], port["protocol"].text or "TCP")
            elif port["port"] and not port["endPort"]:
                _not_the_services_port(look, pods, port["port"])
    if any(peer["podSelector"] for rule in look.spec["egress"] for peer in rule["to"]):
        _may_resolve_names(look, pods)
    types = look.spec["policyTypes"]
    for direction, side in (("Ingress", "from"), ("Egress", "to")):
        rules = look.spec[direction.lower()]
        if types and direction not in types.texts and any(rules):
            look.fault(types, f"{direction}, or the {direction.lower()} rules are ignored", only(types.texts))
        for peer in (peer for rule in rules for peer in rule[side]):
            _note_absent_peer(look, peer)


def _note_absent_peer(look: Inspection, peer: FieldPath) -> None:
    selector = peer["podSelector"].mapping
    if selector and peer["namespaceSelector"].value is None and not any(SelectedPods(look, selector)):
        look.notes.append(f"{look.ref}: {peer.path} selects no pod yet ({format_selector(selector)})")


def _not_the_services_port(look: Inspection, pods: SelectedPods, port: FieldPath) -> None:
    """A policy sees a connection after the Service has sent it on to its target port."""
    if pods.declare(lambda declared: declared.number == port.value):
        return
    pod = next(iter(pods))
    for service in look.installed("Service", look.namespace):
        targets = pod.targets_of(service) if serves(service, pod.labels) else {}
        if (target := targets.get(port.value)) and not _allows(
            look, pod, "ingress", partial(_opens, target, "TCP")
        ):
            look.fault(
                port, f"the pods' port {target}", f"{port.text}, the port of Service {name_of(service)}"
            )


def _may_resolve_names(look: Inspection, pods: SelectedPods) -> None:
    for pod in islice(pods, MAX_COMPARED):
        if _allows(look, pod, "egress", partial(_reaches_dns, look.namespace)):
            continue
        services = {name_of(service) for service in look.installed("Service", look.namespace)}
        hosts = (address.host for address in in_variables(look, FieldPath(pod.spec)))
        if named := [host for host in hosts if host.partition(".")[0] in services]:
            wanted = f"a rule for DNS (UDP port 53), as {pod.title} looks up {named[0]}"
            return look.fault(look.spec["egress"], wanted, "none in any policy")
    return None


def _allows(look: Inspection, pod: PodSource, direction: str, fits: Callable[[FieldPath], bool]) -> bool:
    """Whether the pod is not isolated, or a rule of any policy fits."""
    policies = look.installed("NetworkPolicy.networking.k8s.io", look.namespace) or [look.root.mapping]
    own = [policy for policy in policies if isolates(policy, direction, pod.labels)]
    return not own or any(fits(rule) for policy in own for rule in FieldPath(policy)["spec"][direction])


def _opens(number: int, protocol: str, rule: FieldPath) -> bool:
    """A port's name is given the benefit of the doubt."""
    entries = (entry for entry in rule["ports"] if (entry["protocol"].text or "TCP") == protocol)
    ranges = ((entry["port"].value, entry["endPort"].value or entry["port"].value) for entry in entries)
    return not rule["ports"] or any(not isinstance(low, int) or low <= number <= high for low, high in ranges)


def _reaches_dns(namespace: str | None, rule: FieldPath) -> bool:
    stays_home = rule["to"] and all(set(peer.mapping) == {"podSelector"} for peer in rule["to"])
    is_open = any(_opens(port, "UDP", rule) for port in _DNS_PORTS)
    return is_open and (namespace == "kube-system" or not stays_home)
