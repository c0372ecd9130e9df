"""Services and Ingresses."""

from donegate.checks.inspection import Inspection, name_of, only
from donegate.checks.pod_sources import Port
from donegate.checks.types.wired.addresses import local_name
from donegate.checks.types.wired.selection import SelectedPods, need_service_port, service_ports
from donegate.k8s.field_path import FieldPath

_INGRESS_CLASS = "IngressClass.networking.k8s.io"


def service(look: Inspection) -> None:
    selector = look.spec["selector"]
    if look.spec["type"].text == "ExternalName":
        return _alias(look, look.spec["externalName"])
    if not selector:
        return None
    pods = SelectedPods(look, {"matchLabels": selector.mapping})
    for port in look.spec["ports"] if pods.require(selector) else ():
        target = port["targetPort"] or port["port"]
        if isinstance(target.value, str):
            pods.require_port(target, port["protocol"].text or "TCP")
        else:
            _numbered_target(look, pods, target)
    return None


def _alias(look: Inspection, host: FieldPath) -> None:
    """A CNAME is looked up as it stands, so only a full name can be a Service."""
    if host.text.rstrip(".").endswith(".svc.cluster.local"):
        look.need(FieldPath(local_name(host.text, look.namespace), host.path), "Service")


def _numbered_target(look: Inspection, pods: SelectedPods, target: FieldPath) -> None:
    """A container need not declare what it listens on, so only a contradiction is a fault."""
    sent = {
        port["protocol"].text or "TCP"
        for port in look.spec["ports"]
        if (port["targetPort"] or port["port"]).value == target.value
    }

    def may_take_it(port: Port) -> bool:
        # TCP is what a container's port says when nobody chose, but HTTP needs it.
        return port.protocol in sent or (port.protocol == "TCP" and port.name != "http")

    if pods.declare(lambda port: port.number == target.value and may_take_it(port)):
        return
    if pods.declare(lambda port: port.number == target.value):
        look.fault(
            target, f"container port {target.text} over {'/'.join(sorted(sent))}", pods.describe_ports()
        )
    else:
        look.notes.append(
            f"{look.ref} sends to port {target.text}, which no container declares"
            f" ({pods.describe_ports()}): this check cannot tell whether something listens there"
        )


def endpoints(look: Inspection) -> None:
    if subsets := look.root["subsets"]:
        _feeds(look, look.root.at("metadata.name"), [port for subset in subsets for port in subset["ports"]])


def endpoint_slice(look: Inspection) -> None:
    _feeds(look, look.root.at("metadata.labels")["kubernetes.io/service-name"], list(look.root["ports"]))


def _feeds(look: Inspection, name: FieldPath, ports: list[FieldPath]) -> None:
    """Endpoints are joined to a Service's ports by name."""
    if (fed := look.need(name, "Service")) and ports and (known := service_ports(fed)):
        names = {port["name"].text for port in ports}
        if names.isdisjoint(port.name for port in known):
            look.fault(ports[0]["name"], f"the name of a port of Service {name.text}", only(known))


def ingress(look: Inspection) -> None:
    paths = (path for rule in look.spec["rules"] for path in rule.at("http.paths"))
    for backend in (look.spec["defaultBackend"], *(path["backend"] for path in paths)):
        port = backend.at("service.port.name") or backend.at("service.port.number")
        # AWS's controller names an action here, which an annotation defines.
        if port.text != "use-annotation":
            need_service_port(look, backend.at("service.name"), port)
        resource = backend["resource"]
        look.need(resource["name"], f"{resource['kind'].text}.{resource['apiGroup'].text}".rstrip("."))
    for entry in look.spec["tls"]:
        certificate(look, entry["secretName"])
    controller_class(look, look.spec["ingressClassName"], _INGRESS_CLASS, "ingress controller")


def certificate(look: Inspection, name: FieldPath, namespace: str | None = None) -> None:
    annotations = look.root.at("metadata.annotations").mapping
    ordered = any(key.startswith(("cert-manager.io/", "kubernetes.io/tls-acme")) for key in annotations)
    secret = look.need(name, "Secret", namespace, may_mend=ordered)
    if secret is None:
        return
    keys = set(secret.get("data") or ())
    if not any(keys >= pair for pair in ({"tls.crt", "tls.key"}, {"cert", "key"})):
        wanted = f"tls.crt and tls.key in Secret {name.text}"
        look.fault(name, wanted, only(sorted(keys), "no keys"), may_mend=ordered)


def controller_class(look: Inspection, name: FieldPath, kind: str, controller: str) -> None:
    """A wrong class is the manifest's fault. A cluster with no class at all is not."""
    classes = [name_of(each) for each in look.installed(kind, None)]
    short = kind.partition(".")[0]
    if not classes:
        look.notes.append(f"the cluster has no {short}: perhaps no {controller} serves {look.ref}")
    elif name.text and name.text not in classes:
        look.fault(name, f"{short} {name.text}", only(classes))
