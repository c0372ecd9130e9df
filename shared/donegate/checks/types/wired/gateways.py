"""The Gateway API: routes attach to listeners that admit them, and cross namespaces only by a grant."""

from donegate.checks.inspection import Inspection, labels_of, only
from donegate.checks.types.wired.network import certificate, controller_class
from donegate.checks.types.wired.selection import need_service_port
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import selects

GROUP = "gateway.networking.k8s.io"


def gateway(look: Inspection) -> None:
    for listener in look.spec["listeners"]:
        for reference in listener.at("tls.certificateRefs"):
            if _kind(reference, "Secret") == "Secret":
                certificate(look, reference["name"], reference["namespace"].text)
                _granted(look, reference, "Secret")
    controller_class(look, look.spec["gatewayClassName"], f"GatewayClass.{GROUP}", "gateway controller")


def route(look: Inspection) -> None:
    in_mesh = False
    for parent in look.spec["parentRefs"]:
        kind = _kind(parent, "Gateway", GROUP)
        in_mesh |= kind == "Service"
        found = look.need(parent["name"], kind, parent["namespace"].text)
        if found and kind == f"Gateway.{GROUP}":
            _attaches(look, parent, FieldPath(found))
    for rule in look.spec["rules"]:
        mirrors = (each.at("requestMirror.backendRef") for each in rule["filters"])
        for backend in filter(None, (*rule["backendRefs"], *mirrors)):
            _backend(look, backend)
            if not in_mesh:
                _granted(look, backend, backend["kind"].text or "Service")


def _kind(reference: FieldPath, kind: str, group: str = "") -> str:
    group = group if reference["group"].value is None else reference["group"].text
    return f"{reference['kind'].text or kind}.{group}".removesuffix(".core").rstrip(".")


def _backend(look: Inspection, backend: FieldPath) -> None:
    kind, namespace = _kind(backend, "Service"), backend["namespace"].text
    if kind == "Service":
        need_service_port(look, backend["name"], backend["port"], namespace)
    else:
        look.notes.append(f"{look.ref}: the backend {kind} {backend['name'].text} was not verified")


def _attaches(look: Inspection, parent: FieldPath, target: FieldPath) -> None:
    title = f"Gateway {parent['name'].text}"
    listeners = list(target.at("spec.listeners"))
    for field, key in (("sectionName", "name"), ("port", "port")):
        offered = [listener[key].text for listener in listeners]
        listeners = [listener for listener in listeners if parent[field].text in ("", listener[key].text)]
        if not listeners:
            look.fault(parent[field], f"a listener {parent[field].text} in {title}", only(offered))
            return
    listeners = [each for each in listeners if _admits(look, each, target.at("metadata.namespace").text)]
    hosts = look.spec["hostnames"]
    served = [listener["hostname"].text for listener in listeners]
    if not listeners:
        wanted = f"a listener of {title} whose allowedRoutes admit this {look.ref.kind} of {look.namespace}"
        look.fault(parent, wanted, "none")
    elif hosts and not any(_overlap(ours, theirs) for ours in hosts.texts for theirs in served):
        look.fault(hosts, f"a listener of {title} for {hosts.texts[0]}", only(served))


def _admits(look: Inspection, listener: FieldPath, own_namespace: str) -> bool:
    kinds = [each["kind"].text for each in listener.at("allowedRoutes.kinds")]
    if kinds and look.ref.kind not in kinds:
        return False
    allowed = listener.at("allowedRoutes.namespaces")
    if allowed["from"].text == "Selector":
        namespace = look.world.get("Namespace", None, look.namespace or "", "v1") or {}
        return selects(allowed["selector"].mapping, labels_of(namespace))
    return allowed["from"].text == "All" or own_namespace == look.namespace


def _overlap(one: str, other: str) -> bool:
    pairs = ((one, other), (other, one))
    return not other or one == other or any(a.startswith("*.") and b.endswith(a[1:]) for a, b in pairs)


def _granted(look: Inspection, reference: FieldPath, kind: str) -> None:
    namespace, name = reference["namespace"].text, reference["name"].text
    if namespace in ("", look.namespace):
        return
    for grant in (FieldPath(each)["spec"] for each in look.find(f"ReferenceGrant.{GROUP}", namespace)):
        sources = [(each["kind"].text, each["namespace"].text) for each in grant["from"]]
        names = {each["name"].text for each in grant["to"] if each["kind"].text == kind}
        if (look.ref.kind, look.namespace) in sources and names & {"", name}:
            return
    look.fault(reference["namespace"], f"a ReferenceGrant in {namespace} for {kind} {name}", "none")
