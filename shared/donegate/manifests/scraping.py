"""Builds the PromQL checks that a ServiceMonitor's or PodMonitor's targets are scraped."""

import json
from collections.abc import Iterator
from functools import cached_property

from donegate.checks.pod_sources import indexed
from donegate.checks.types.wired.monitoring import GROUP, watched_namespaces, why_ignored
from donegate.core.objects import Obj, dig
from donegate.criteria.check_types import Promql
from donegate.k8s.field_path import FieldPath
from donegate.k8s.fields import labels
from donegate.k8s.selectors import selects
from donegate.manifests.facts import PROMETHEUS_PORT, PROMETHEUS_SERVICE
from donegate.manifests.place import Placed
from donegate.manifests.projection import ProjectedCluster

_ENDPOINTS = {"ServiceMonitor": "endpoints", "PodMonitor": "podMetricsEndpoints"}


class ScrapeChecks:
    def __init__(self, projected: ProjectedCluster) -> None:
        self.projected = projected
        self.services = projected.all("Service")

    def checks(self, monitor: Placed) -> Iterator[tuple[str, Promql]]:
        """Yield a check for each named port whose targets are not relabelled."""
        if monitor.ref.group != GROUP or monitor.ref.kind not in _ENDPOINTS:
            return
        spec = FieldPath(monitor.obj)["spec"]
        address = self._prometheus_for(monitor)
        targets = self._targets(monitor, spec) if address else {}
        if not address or not targets:
            return
        ports = {
            endpoint["port"].text: None
            for endpoint in spec[_ENDPOINTS[monitor.ref.kind]]
            if endpoint["port"] and not _relabels(endpoint, {*targets, "endpoint"})
        }
        for port in ports:
            matchers = [f"{label}{matcher}" for label, matcher in targets.items()] + [
                f"endpoint={json.dumps(port)}"
            ]
            yield port, Promql(query=f"up{{{','.join(matchers)}}}", **address)

    def _prometheus_for(self, monitor: Placed) -> Obj | None:
        facts, namespace = self.projected.facts, monitor.ref.namespace
        if facts.settings.prometheus_url:
            return {"namespace": namespace}
        for server in facts.prometheuses:
            if not why_ignored(monitor.obj, server, lambda: self._labels_of(namespace)):
                server_namespace = server["metadata"]["namespace"]
                return {"namespace": server_namespace, "service": PROMETHEUS_SERVICE, "port": PROMETHEUS_PORT}
        return None

    def _labels_of(self, namespace: str | None) -> Obj:
        return {**self._namespaces.get(namespace, {}), "kubernetes.io/metadata.name": namespace}

    @cached_property
    def _namespaces(self) -> dict[str | None, Obj]:
        return {each["metadata"]["name"]: labels(each) for each in self.projected.all("Namespace")}

    def _targets(self, monitor: Placed, spec: FieldPath) -> dict[str, str]:
        """Return the label matchers that identify the monitor's targets. Empty if there are none."""
        selector, watched = spec["selector"].mapping, watched_namespaces(spec, monitor.ref.namespace)
        if monitor.ref.kind == "PodMonitor":
            if spec["jobLabel"] or self.projected.is_idle(monitor.ref.namespace, selector):
                return {}
            return {"job": "=" + json.dumps(f"{monitor.ref.namespace}/{monitor.ref.name}")}
        label = next(iter(dig(selector, "matchLabels", default={}).items()), None)
        services = [
            service["metadata"]
            for service in (indexed(self.services, _labels).get(label, []) if label else self.services)
            if selects(selector, labels(service))
            and {None, service["metadata"]["namespace"]} & set(watched)
            and not self._is_idle(service)
        ]
        fields = {"namespace": "namespace", "service": "name"} if services else {}
        return {label: _one_of({each[field] for each in services}) for label, field in fields.items()}

    def _is_idle(self, service: Obj) -> bool:
        # A managed cluster hides its control plane.
        if service["metadata"]["namespace"] == "kube-system" and self.projected.may_be_unused(service):
            return True
        selector = dig(service, "spec", "selector")
        return bool(selector) and self.projected.is_idle(
            service["metadata"]["namespace"], {"matchLabels": selector}
        )


def _labels(service: Obj) -> list[tuple[str, str]]:
    return list(labels(service).items())


def _one_of(names: set[str]) -> str:
    return ("=" if len(names) == 1 else "=~") + json.dumps("|".join(sorted(names)))


def _relabels(endpoint: FieldPath, used: set[str]) -> bool:
    return any(
        rule["targetLabel"].text in used or rule["action"].text.lower() in ("labeldrop", "labelkeep")
        for rule in endpoint["relabelings"]
    )
