"""Finds what uses a Service: traffic from outside the cluster, routes, webhooks, and pods' settings."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from donegate.checks.cluster_view import Unreadable
from donegate.checks.pod_sources import pod_of
from donegate.checks.scan import Scan, name_of
from donegate.checks.types.wired.selection import workloads_in
from donegate.core.objects import Obj
from donegate.k8s.field_path import FieldPath
from donegate.k8s.references import references_in

_ROUTES = (
    "Ingress.networking.k8s.io",
    *(f"{protocol}Route.gateway.networking.k8s.io" for protocol in ("HTTP", "GRPC", "TCP", "TLS", "UDP")),
)
_CALLED_BY_THE_API_SERVER = (
    "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
    "MutatingWebhookConfiguration.admissionregistration.k8s.io",
    "APIService.apiregistration.k8s.io",
)


def app_is_missing(namespace: str | None, workloads: Iterable[Obj]) -> bool:
    """Returns whether the namespace runs nothing but Jobs. A managed cluster hides what kube-system runs."""
    return namespace != "kube-system" and all(one["kind"] in ("Job", "CronJob") for one in workloads)


def is_used(scan: Scan, port: FieldPath | None = None) -> bool:
    """Returns whether something uses the scanned Service, or this one of its ports."""
    if scan.spec["type"].text in ("NodePort", "LoadBalancer") or scan.spec["externalIPs"]:
        return True
    names = {port["name"].text, port["port"].text} - {""} if port else set()
    if any(not port or used in names for used in _ports_routed_to(scan)):
        return True
    # An address without a port may mean any port.
    other_port = rf"(?![\w.-]*:(?!{port['port'].text}\b)\d)" if port else ""
    return is_in_settings(scan, rf"(?<![\w-]){re.escape(scan.ref.name)}(?![\w-]){other_port}")


def _ports_routed_to(scan: Scan) -> Iterator[str]:
    for kind in _ROUTES:
        for route in scan.installed(kind, scan.namespace):
            yield from _ports_in(scan, FieldPath(route)["spec"])
    for kind in _CALLED_BY_THE_API_SERVER:
        # Few users may read these.
        with suppress(Unreadable):
            for caller in map(FieldPath, scan.installed(kind, None)):
                yield from _ports_in(scan, caller["spec"] or caller["webhooks"])


def _ports_in(scan: Scan, at: FieldPath) -> Iterator[str]:
    """Yields the port of each reference to the scanned Service, at any depth."""
    for reference in (at["service"], *at["backendRefs"]):
        if reference["name"].text == scan.ref.name and reference["namespace"].text in ("", scan.namespace):
            port = reference["port"]
            yield (port["name"] or port["number"] or port).text or "443"
    for child in (*at, *(entry for _, entry in at.entries())):
        yield from _ports_in(scan, child)


def is_in_settings(scan: Scan, pattern: str) -> bool:
    """Searches the commands, variables and ConfigMaps of the namespace's workloads. Secrets are not read."""
    return any(map(re.compile(pattern).search, _settings(scan)))


def _settings(scan: Scan) -> Iterator[str]:
    config_maps: set[str] = set()
    for workload in workloads_in(scan):
        pod = pod_of(workload)["spec"]
        config_maps.update(use.name for use in references_in(pod.mapping) if use.kind == "ConfigMap")
        for container in (*pod["initContainers"], *pod["containers"]):
            yield from (*container["command"].texts, *container["args"].texts)
            yield from (variable["value"].text for variable in container["env"])
    for config_map in scan.installed("ConfigMap", scan.namespace) if config_maps else ():
        if name_of(config_map) in config_maps:
            yield from (entry.text for _, entry in FieldPath(config_map)["data"].entries())
