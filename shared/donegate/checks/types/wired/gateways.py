"""Checks the references of Gateways and routes: listeners, backends and ReferenceGrants."""

from donegate.checks.scan import Scan, only
from donegate.checks.types.wired.network import certificate, controller_class
from donegate.checks.types.wired.selection import require_service_port
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import selects

GROUP = "gateway.networking.k8s.io"


def gateway(scan: Scan) -> None:
    for listener in scan.spec["listeners"]:
        for reference in listener.at("tls.certificateRefs"):
            if _kind(reference, "Secret") == "Secret":
                certificate(scan, reference["name"], reference["namespace"].text)
                _granted(scan, reference, "Secret")
    controller_class(scan, scan.spec["gatewayClassName"], f"GatewayClass.{GROUP}", "gateway controller")


def route(scan: Scan) -> None:
    in_mesh = False
    for parent in scan.spec["parentRefs"]:
        kind = _kind(parent, "Gateway", GROUP)
        in_mesh |= kind == "Service"
        found = scan.require(parent["name"], kind, parent["namespace"].text)
        if found and kind == f"Gateway.{GROUP}":
            _attaches(scan, parent, FieldPath(found))
    for rule in scan.spec["rules"]:
        mirrors = (item.at("requestMirror.backendRef") for item in rule["filters"])
        for backend in filter(None, (*rule["backendRefs"], *mirrors)):
            _backend(scan, backend)
            if not in_mesh:
                _granted(scan, backend, backend["kind"].text or "Service")


def _kind(reference: FieldPath, kind: str, group: str = "") -> str:
    group = group if reference["group"].value is None else reference["group"].text
    return f"{reference['kind'].text or kind}.{group}".removesuffix(".core").rstrip(".")


def _backend(scan: Scan, backend: FieldPath) -> None:
    kind, namespace = _kind(backend, "Service"), backend["namespace"].text
    if kind == "Service":
        require_service_port(scan, backend["name"], backend["port"], namespace)
    else:
        scan.notes.append(f"{scan.ref}: the backend {kind} {backend['name'].text} was not verified")


def _attaches(scan: Scan, parent: FieldPath, target: FieldPath) -> None:
    title = f"Gateway {parent['name'].text}"
    listeners = list(target.at("spec.listeners"))
    for field, key in (("sectionName", "name"), ("port", "port")):
        offered = [listener[key].text for listener in listeners]
        listeners = [listener for listener in listeners if parent[field].text in ("", listener[key].text)]
        if not listeners:
            wanted = f"a listener {parent[field].text} in {title}"
            scan.report("wired/route-listener", parent[field], wanted, only(offered))
            return
    listeners = [item for item in listeners if _admits(scan, item, target.at("metadata.namespace").text)]
    hosts = scan.spec["hostnames"]
    served = [listener["hostname"].text for listener in listeners]
    if not listeners:
        wanted = f"a listener of {title} whose allowedRoutes admit this {scan.ref.kind} of {scan.namespace}"
        scan.report("wired/route-allowed", parent, wanted, "none")
    elif hosts and not any(_overlap(ours, theirs) for ours in hosts.texts for theirs in served):
        wanted = f"a listener of {title} for {hosts.texts[0]}"
        scan.report("wired/route-hostname", hosts, wanted, only(served))


def _admits(scan: Scan, listener: FieldPath, own_namespace: str) -> bool:
    kinds = [item["kind"].text for item in listener.at("allowedRoutes.kinds")]
    if kinds and scan.ref.kind not in kinds:
        return False
    allowed = listener.at("allowedRoutes.namespaces")
    if allowed["from"].text == "Selector":
        return selects(allowed["selector"].mapping, scan.namespace_labels())
    return allowed["from"].text == "All" or own_namespace == scan.namespace


def _overlap(one: str, other: str) -> bool:
    pairs = ((one, other), (other, one))
    return not other or one == other or any(a.startswith("*.") and b.endswith(a[1:]) for a, b in pairs)


def _granted(scan: Scan, reference: FieldPath, kind: str) -> None:
    namespace, name = reference["namespace"].text, reference["name"].text
    if namespace in ("", scan.namespace):
        return
    for grant in (FieldPath(item)["spec"] for item in scan.find(f"ReferenceGrant.{GROUP}", namespace)):
        sources = [(item["kind"].text, item["namespace"].text) for item in grant["from"]]
        names = {item["name"].text for item in grant["to"] if item["kind"].text == kind}
        if (scan.ref.kind, scan.namespace) in sources and names & {"", name}:
            return
    what = f"ReferenceGrant in {namespace} for {kind} {name}"
    scan.not_found("wired/reference-grant", reference["namespace"], what)
