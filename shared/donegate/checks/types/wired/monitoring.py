"""The Prometheus Operator's kinds."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from donegate.checks.inspection import MAX_COMPARED, Inspection, labels_of, name_of, only
from donegate.checks.types.wired.selection import SelectedPods, nearest, need_service_port, service_ports
from donegate.checks.types.wired.storage import storage_class
from donegate.checks.types.wired.workloads import identity, need_key
from donegate.core.duration import seconds
from donegate.core.objects import Obj, Ref, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector, selects

GROUP = "monitoring.coreos.com"
# How a Prometheus' selectors for each kind begin.
_PREFIXES = {
    "ServiceMonitor": "serviceMonitor",
    "PodMonitor": "podMonitor",
    "Probe": "probe",
    "ScrapeConfig": "scrapeConfig",
    "PrometheusRule": "rule",
}
_CLUSTER_ADDRESS = re.compile(r"([a-z0-9-]+)\.([a-z0-9-]+)\.svc(?:\.cluster\.local)?(?::(\d{1,5}))?")


def service_monitor(look: Inspection) -> None:
    if services := _selected(look, "Service", look.spec):
        for endpoint in look.spec["endpoints"]:
            _endpoint(look, endpoint, services)
    _can_be_scraped(look, look.spec["endpoints"])
    scrape_config(look)


def _endpoint(look: Inspection, endpoint: FieldPath, services: list[Obj]) -> None:
    if port := endpoint["port"]:
        ports = [each for service in services for each in service_ports(service)]
        if port.text not in (each.name for each in ports):
            names = ", ".join(map(name_of, services[:3]))
            look.fault(port, f"a port named {port.text} on Service {names}", only(ports))
    elif target := endpoint["targetPort"]:
        # Prometheus matches this against the ports that containers declare.
        backends = [
            SelectedPods(look, {"matchLabels": selector}, [service["metadata"]["namespace"]])
            for service in services
            if (selector := dig(service, "spec", "selector"))
        ]
        running = [pods for pods in backends if any(pods)]
        if running and not any(
            pods.declare(lambda p: target.value in (p.name, p.number)) for pods in running
        ):
            running[0].require_port(target)


def pod_monitor(look: Inspection) -> None:
    pods = SelectedPods(look, look.spec["selector"].mapping, watched_namespaces(look.spec, look.namespace))
    if pods.require(look.spec["selector"]):
        for endpoint in look.spec["podMetricsEndpoints"]:
            # `port` is a name, even where it looks like a number.
            name = FieldPath(endpoint["port"].text, endpoint["port"].path)
            if port := name or endpoint["portNumber"] or endpoint["targetPort"]:
                pods.require_port(port)
    _can_be_scraped(look, look.spec["podMetricsEndpoints"])
    scrape_config(look)


def _can_be_scraped(look: Inspection, endpoints: FieldPath) -> None:
    if not any(True for _ in endpoints):
        look.fault(endpoints, "at least one endpoint to scrape", "none")
    for endpoint in endpoints:
        timeout, interval = endpoint["scrapeTimeout"], endpoint["interval"]
        with suppress(ValueError):
            if timeout and interval and seconds(timeout.text) > seconds(interval.text):
                wanted = f"at most its interval of {interval.text}, or the operator drops the monitor"
                look.fault(timeout, wanted, timeout.text)


def probe(look: Inspection) -> None:
    url = look.spec.at("prober.url")
    if address := _CLUSTER_ADDRESS.fullmatch(url.text):
        name, namespace, port = address.groups()
        need_service_port(look, FieldPath(name, url.path), FieldPath(int(port or 0), url.path), namespace)
    if (ingresses := look.spec.at("targets.ingress")) and not look.spec.at("targets.staticConfig"):
        _selected(look, "Ingress.networking.k8s.io", ingresses)
    scrape_config(look)


def scrape_config(look: Inspection) -> None:
    secret_keys(look)
    picked_up(look)
    look.notes.append(f"that {look.ref} is really scraped is not verified by this check; that takes a query")


def watched_namespaces(holder: FieldPath, own: str | None) -> list[str | None]:
    """None stands for all of them."""
    chosen = holder["namespaceSelector"]
    return [None] if chosen["any"] else [*chosen["matchNames"].texts] or [own]


def _selected(look: Inspection, kind: str, holder: FieldPath) -> list[Obj]:
    selector, namespaces = holder["selector"], watched_namespaces(holder, look.namespace)
    found = [each for namespace in namespaces for each in look.find(kind, namespace, selector.mapping)]
    if not found and (text := format_selector(selector.mapping)):
        short = kind.partition(".")[0]
        others = (each for namespace in namespaces for each in look.find(kind, namespace)[:MAX_COMPARED])
        near = nearest(selector.mapping, ((f"{short} {name_of(each)}", labels_of(each)) for each in others))
        where = ", ".join(namespace or "any namespace" for namespace in namespaces)
        look.fault(selector, f"a {short} labelled {text}", f"none in {where}{near}")
    return found


def picked_up(look: Inspection) -> None:
    other = "ThanosRuler" if look.ref.kind == "PrometheusRule" else "PrometheusAgent"

    def namespace_labels() -> Obj:
        return labels_of(look.world.get("Namespace", None, look.namespace or "", "v1") or {})

    refusals = []
    for kind in ("Prometheus", other):
        for candidate in look.installed(f"{kind}.{GROUP}", None):
            if not (refusal := why_ignored(look.root.mapping, candidate, namespace_labels)):
                return
            refusals.append(f"{Ref.of(candidate)} {refusal}")
    if refusals:
        wanted = f"a Prometheus that selects this {look.ref.kind}"
        look.fault(look.root.at("metadata.labels"), wanted, "that " + "; ".join(refusals[:3]))
    else:
        look.notes.append(
            f"the cluster has no Prometheus resource: that one uses {look.ref} was not verified"
        )


def why_ignored(obj: Obj, prometheus: Obj, namespace_labels: Callable[[], Obj]) -> str:
    """Empty if the Prometheus selects the object."""
    spec, prefix = FieldPath(prometheus)["spec"], _PREFIXES[obj["kind"]]
    objects, namespaces = spec[f"{prefix}Selector"], spec[f"{prefix}NamespaceSelector"]
    if objects.value is None:
        return f"has no {prefix}Selector"
    if not selects(objects.mapping, labels_of(obj)):
        return f"selects only {format_selector(objects.mapping)}"
    if namespaces.value is None and obj["metadata"]["namespace"] != prometheus["metadata"]["namespace"]:
        return "looks only in its own namespace"
    if namespaces and not selects(namespaces.mapping, namespace_labels()):
        return f"looks only in namespaces labelled {format_selector(namespaces.mapping)}"
    return ""


def server(look: Inspection) -> None:
    identity(look, look.spec)
    for field, kind in (("secrets", "Secret"), ("configMaps", "ConfigMap")):
        for name in look.spec[field]:
            look.need(name, kind)
    look.need(look.spec["configSecret"], "Secret")
    look.need(look.spec.at("alertmanagerConfiguration.name"), f"AlertmanagerConfig.{GROUP}")
    look.need(look.spec["serviceName"], "Service")
    storage_class(look, look.spec.at("storage.volumeClaimTemplate.spec"))
    for manager in look.spec.at("alerting.alertmanagers"):
        # A number here is the pod's port, which the Service need not list.
        port = manager["port"] if isinstance(manager["port"].value, str) else FieldPath(None)
        need_service_port(look, manager["name"], port, manager["namespace"].text)
    secret_keys(look)


def secret_keys(look: Inspection) -> None:
    """Credentials and certificates are spread over the whole schema, always as a name and a key."""
    for reference in _key_selectors(look.spec):
        field = reference.path.rpartition(".")[2]
        need_key(look, "ConfigMap" if field.startswith("configMap") else "Secret", reference)


def _key_selectors(at: FieldPath) -> Iterator[FieldPath]:
    if {"name", "key"} <= at.mapping.keys() <= {"name", "key", "optional"}:
        yield at
    for child in (*at, *(entry for key, entry in at.entries() if not key.lower().endswith("labels"))):
        yield from _key_selectors(child)
