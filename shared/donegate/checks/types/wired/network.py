"""Checks the references of Services, Endpoints, EndpointSlices and Ingresses."""

from functools import partial

from donegate.checks.pod_sources import PodSource
from donegate.checks.scan import Scan, name_of, only
from donegate.checks.types.wired.selection import (
    SelectedPods,
    require_service_port,
    serves,
    service_ports,
    workloads_in,
)
from donegate.checks.types.wired.usage import app_is_missing, is_used
from donegate.k8s.field_path import FieldPath

_INGRESS_CLASS = "IngressClass.networking.k8s.io"


def service(scan: Scan) -> None:
    selector = scan.spec["selector"]
    if scan.spec["type"].text == "ExternalName":
        _external_name(scan, scan.spec["externalName"])
        return
    pods = SelectedPods(scan, {"matchLabels": selector.mapping})
    with scan.warning_unless(partial(_needs_pods, scan, pods)):
        if not selector or not pods.require(selector):
            return
    for port in scan.spec["ports"]:
        target = port["targetPort"] or port["port"]
        if isinstance(target.value, str):
            with scan.warning_unless(partial(_port_matters, scan, pods, port)):
                pods.require_port(target, port["protocol"].text or "TCP")
        else:
            _numbered_target(scan, pods, target)


def _needs_pods(scan: Scan, pods: SelectedPods) -> bool:
    if app_is_missing(scan.namespace, workloads_in(scan)):
        return True
    return pods.was_meant_for_a_workload(partial(_needs_it, scan)) or is_used(scan)


def _targets(scan: Scan) -> set[object]:
    return {(port["targetPort"] or port["port"]).value for port in scan.spec["ports"]}


def _needs_it(scan: Scan, pod: PodSource) -> bool:
    """Returns whether the pod has no Service, and the scanned one would suit it."""
    if pod.ports:
        suits = any(_targets(scan) & {port.name, port.number} for port in pod.ports)
    else:
        suits = not pod.labels.keys().isdisjoint(scan.spec["selector"].mapping)
    return suits and not any(serves(other, pod.labels) for other in scan.installed("Service", scan.namespace))


def _port_matters(scan: Scan, pods: SelectedPods, port: FieldPath) -> bool:
    """A port that leads nowhere is spare if it is unused, and the Service reaches all the pods' ports."""
    targets, declared = _targets(scan), next(iter(pods)).ports
    reaches_all = bool(declared) and all(targets & {one.name, one.number} for one in declared)
    return not reaches_all or any(pods.declared_as(port["targetPort"])) or is_used(scan, port)


def _external_name(scan: Scan, host: FieldPath) -> None:
    """Checks an ExternalName. A CNAME uses no search domain, so only a full name can be a Service."""
    if host.text.rstrip(".").endswith(".svc.cluster.local"):
        *_, name, namespace = ["", *host.text.partition(".svc.")[0].split(".")]
        if namespace == scan.namespace:
            scan.require(FieldPath(name, host.path), "Service")


def _numbered_target(scan: Scan, pods: SelectedPods, target: FieldPath) -> None:
    """Checks a numeric targetPort. Declaring ports is optional, so only a protocol mismatch fails."""
    sent = {
        port["protocol"].text or "TCP"
        for port in scan.spec["ports"]
        if (port["targetPort"] or port["port"]).value == target.value
    }

    for port in pods.declared_as(target):
        # TCP may be only the default and not a choice, except on a port named http.
        if port.protocol in sent or (port.protocol == "TCP" and port.name != "http"):
            return
    if any(pods.declared_as(target)):
        wanted = f"container port {target.text} over {'/'.join(sorted(sent))}"
        scan.report("wired/port-protocol", target, wanted, pods.describe_ports())
    else:
        scan.notes.append(
            f"{scan.ref} sends to port {target.text}, which no container declares"
            f" ({pods.describe_ports()}): this check cannot tell whether something listens there"
        )


def endpoints(scan: Scan) -> None:
    if subsets := scan.root["subsets"]:
        ports = [port for subset in subsets for port in subset["ports"]]
        _endpoint_ports(scan, scan.root.at("metadata.name"), ports)


def endpoint_slice(scan: Scan) -> None:
    name = scan.root.at("metadata.labels")["kubernetes.io/service-name"]
    _endpoint_ports(scan, name, list(scan.root["ports"]))


def _endpoint_ports(scan: Scan, name: FieldPath, ports: list[FieldPath]) -> None:
    """Checks that the Service exists, and has a port with the same name as one of the endpoints' ports."""
    owner = scan.require(name, "Service")
    known = service_ports(owner) if owner else []
    if ports and known and {port["name"].text for port in ports}.isdisjoint(port.name for port in known):
        scan.report("wired/service-port", ports[0]["name"], f"a port of Service {name.text}", only(known))


def ingress(scan: Scan) -> None:
    paths = (path for rule in scan.spec["rules"] for path in rule.at("http.paths"))
    for backend in (scan.spec["defaultBackend"], *(path["backend"] for path in paths)):
        port = backend.at("service.port.name") or backend.at("service.port.number")
        # AWS's controller names an action here, which an annotation defines.
        if port.text != "use-annotation":
            require_service_port(scan, backend.at("service.name"), port)
        resource = backend["resource"]
        scan.require(resource["name"], f"{resource['kind'].text}.{resource['apiGroup'].text}".rstrip("."))
    for entry in scan.spec["tls"]:
        certificate(scan, entry["secretName"])
    controller_class(scan, scan.spec["ingressClassName"], _INGRESS_CLASS, "ingress controller")


def certificate(scan: Scan, name: FieldPath, namespace: str | None = None) -> None:
    annotations = scan.root.at("metadata.annotations").mapping
    is_issued = any(key.startswith(("cert-manager.io/", "kubernetes.io/tls-acme")) for key in annotations)
    secret = scan.require(name, "Secret", namespace, wait=is_issued)
    if secret is None:
        return
    keys = set(secret.get("data") or ())
    if not any(keys >= pair for pair in ({"tls.crt", "tls.key"}, {"cert", "key"})):
        wanted = f"tls.crt and tls.key in Secret {name.text}"
        scan.report("wired/tls-secret", name, wanted, only(sorted(keys), "no keys"), wait=is_issued)


def controller_class(scan: Scan, name: FieldPath, kind: str, controller: str) -> None:
    """Checks a class name. It is only a note if the cluster has no class of this kind at all."""
    classes = [name_of(item) for item in scan.installed(kind, None)]
    short = kind.partition(".")[0]
    if not classes:
        scan.notes.append(f"the cluster has no {short}: perhaps no {controller} serves {scan.ref}")
    elif name.text and name.text not in classes:
        scan.not_found("wired/controller-class", name, f"{short} {name.text}", f" (there is {only(classes)})")
