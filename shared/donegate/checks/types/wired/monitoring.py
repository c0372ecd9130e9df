"""Checks the references of the Prometheus Operator's custom resources."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from donegate.checks.scan import MAX_COMPARED, Scan, labels_of, name_of, only
from donegate.checks.types.wired.selection import SelectedPods, nearest, require_service_port, service_ports
from donegate.checks.types.wired.storage import storage_class
from donegate.checks.types.wired.workloads import identity, require_key
from donegate.core.duration import seconds
from donegate.core.objects import Obj, Ref, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector, selects

GROUP = "monitoring.coreos.com"
# The prefix of the selector fields for each kind, in a Prometheus spec.
_PREFIXES = {
    "ServiceMonitor": "serviceMonitor",
    "PodMonitor": "podMonitor",
    "Probe": "probe",
    "ScrapeConfig": "scrapeConfig",
    "PrometheusRule": "rule",
}
_CLUSTER_ADDRESS = re.compile(r"([a-z0-9-]+)\.([a-z0-9-]+)\.svc(?:\.cluster\.local)?(?::(\d{1,5}))?")


def service_monitor(scan: Scan) -> None:
    with scan.warning_unless(lambda: not _watches_the_control_plane(scan)):
        services = _selected(scan, "Service", scan.spec)
    for endpoint in scan.spec["endpoints"] if services else ():
        _endpoint(scan, endpoint, services)
    _can_be_scraped(scan, scan.spec["endpoints"])
    scrape_config(scan)


def _watches_the_control_plane(scan: Scan) -> bool:
    """A managed cluster hides its control plane, so a monitor of kube-system may rightly select nothing."""
    return watched_namespaces(scan.spec, scan.namespace) == ["kube-system"]


def _endpoint(scan: Scan, endpoint: FieldPath, services: list[Obj]) -> None:
    if port := endpoint["port"]:
        ports = [item for service in services for item in service_ports(service)]
        if port.text not in (item.name for item in ports):
            wanted = f"a port named {port.text} on Service {', '.join(map(name_of, services[:3]))}"
            scan.report("wired/service-port", port, wanted, only(ports))
    elif target := endpoint["targetPort"]:
        # Prometheus matches this against the ports that containers declare.
        backends = [
            SelectedPods(scan, {"matchLabels": selector}, [service["metadata"]["namespace"]])
            for service in services
            if (selector := dig(service, "spec", "selector"))
        ]
        running = [pods for pods in backends if any(pods)]
        if running and not any(any(pods.declared_as(target)) for pods in running):
            running[0].require_port(target)


def pod_monitor(scan: Scan) -> None:
    pods = SelectedPods(scan, scan.spec["selector"].mapping, watched_namespaces(scan.spec, scan.namespace))
    with scan.warning_unless(lambda: not _watches_the_control_plane(scan)):
        selects_pods = pods.require(scan.spec["selector"])
    if selects_pods:
        for endpoint in scan.spec["podMetricsEndpoints"]:
            # `port` is a name, even where it looks like a number.
            name = FieldPath(endpoint["port"].text, endpoint["port"].path)
            if port := name or endpoint["portNumber"] or endpoint["targetPort"]:
                pods.require_port(port)
    _can_be_scraped(scan, scan.spec["podMetricsEndpoints"])
    scrape_config(scan)


def _can_be_scraped(scan: Scan, endpoints: FieldPath) -> None:
    if not any(True for _ in endpoints):
        scan.report("wired/monitor-endpoints", endpoints, "at least one endpoint to scrape", "none")
    for endpoint in endpoints:
        timeout, interval = endpoint["scrapeTimeout"], endpoint["interval"]
        with suppress(ValueError):
            if timeout and interval and seconds(timeout.text) > seconds(interval.text):
                wanted = f"at most its interval of {interval.text}, or the operator drops the monitor"
                scan.report("wired/scrape-timeout", timeout, wanted, timeout.text)


def probe(scan: Scan) -> None:
    url = scan.spec.at("prober.url")
    if address := _CLUSTER_ADDRESS.fullmatch(url.text):
        name, namespace, port = address.groups()
        require_service_port(scan, FieldPath(name, url.path), FieldPath(int(port or 0), url.path), namespace)
    if (ingresses := scan.spec.at("targets.ingress")) and not scan.spec.at("targets.staticConfig"):
        _selected(scan, "Ingress.networking.k8s.io", ingresses)
    scrape_config(scan)


def scrape_config(scan: Scan) -> None:
    secret_keys(scan)
    selected_by_prometheus(scan)
    scan.notes.append(f"did not check whether {scan.ref} is scraped: use a promql check")


def watched_namespaces(holder: FieldPath, own: str | None) -> list[str | None]:
    """Returns the namespaces that a monitor selects. None means all namespaces."""
    chosen = holder["namespaceSelector"]
    if chosen["any"]:
        return [None]
    return [*chosen["matchNames"].texts] or [own]


def _selected(scan: Scan, kind: str, holder: FieldPath) -> list[Obj]:
    selector, namespaces = holder["selector"], watched_namespaces(holder, scan.namespace)
    found = [item for namespace in namespaces for item in scan.find(kind, namespace, selector.mapping)]
    if not found and (text := format_selector(selector.mapping)):
        short = kind.partition(".")[0]
        others = (item for namespace in namespaces for item in scan.find(kind, namespace)[:MAX_COMPARED])
        near = nearest(selector.mapping, ((f"{short} {name_of(item)}", labels_of(item)) for item in others))
        where = ", ".join(namespace or "any namespace" for namespace in namespaces)
        wanted = f"a {short} labelled {text}"
        scan.report("wired/monitor-selector", selector, wanted, f"none in {where}{near}")
    return found


def selected_by_prometheus(scan: Scan) -> None:
    other = "ThanosRuler" if scan.ref.kind == "PrometheusRule" else "PrometheusAgent"
    refusals = []
    for kind in ("Prometheus", other):
        for candidate in scan.installed(f"{kind}.{GROUP}", None):
            refusal = why_ignored(scan.root.mapping, candidate, scan.namespace_labels)
            if not refusal:
                return
            refusals.append(f"{Ref.of(candidate)} {refusal}")
    if refusals:
        wanted = f"a Prometheus that selects this {scan.ref.kind}"
        found = f"none: {'; '.join(refusals[:3])}"
        scan.report("wired/prometheus-selector", scan.root.at("metadata.labels"), wanted, found)
    else:
        scan.not_exercised.append(f"{scan.ref}: the cluster has no Prometheus resource that could use it")


def why_ignored(obj: Obj, prometheus: Obj, namespace_labels: Callable[[], Obj]) -> str:
    """Returns why the Prometheus does not select the object, or "" if it does."""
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


def server(scan: Scan) -> None:
    identity(scan, scan.spec)
    for field, kind in (("secrets", "Secret"), ("configMaps", "ConfigMap")):
        for name in scan.spec[field]:
            scan.require(name, kind)
    scan.require(scan.spec["configSecret"], "Secret")
    scan.require(scan.spec.at("alertmanagerConfiguration.name"), f"AlertmanagerConfig.{GROUP}")
    scan.require(scan.spec["serviceName"], "Service")
    storage_class(scan, scan.spec.at("storage.volumeClaimTemplate.spec"))
    for manager in scan.spec.at("alerting.alertmanagers"):
        # A number here is the pod's port, which the Service need not list.
        port = manager["port"] if isinstance(manager["port"].value, str) else FieldPath(None)
        require_service_port(scan, manager["name"], port, manager["namespace"].text)
    secret_keys(scan)


def secret_keys(scan: Scan) -> None:
    """Checks every Secret or ConfigMap key selector, at any depth of the spec."""
    for reference in _key_selectors(scan.spec):
        field = reference.path.rpartition(".")[2]
        require_key(scan, "ConfigMap" if field.startswith("configMap") else "Secret", reference)


def _key_selectors(at: FieldPath) -> Iterator[FieldPath]:
    if {"name", "key"} <= at.mapping.keys() <= {"name", "key", "optional"}:
        yield at
    for child in (*at, *(entry for key, entry in at.entries() if not key.lower().endswith("labels"))):
        yield from _key_selectors(child)
