"""`wired`: everything that an object refers to or selects exists and is compatible with it."""

from collections.abc import Callable
from typing import NoReturn

from donegate.checks.check_type import CheckType
from donegate.checks.cluster_view import ClusterView, Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.pod_sources import POD_TEMPLATE_PATHS
from donegate.checks.results import CheckResult
from donegate.checks.scan import Scan
from donegate.checks.selection import for_each_object
from donegate.checks.types.wired import (
    access,
    gateways,
    monitoring,
    network,
    policies,
    scaling,
    storage,
    workloads,
)
from donegate.core.objects import Obj, Ref
from donegate.criteria.check_types import Wired

_INSPECTORS: dict[str, dict[str, Callable[[Scan], None]]] = {
    "": {
        "Service": network.service,
        "Endpoints": network.endpoints,
        "PersistentVolumeClaim": storage.claim,
        "ServiceAccount": lambda scan: workloads.pull_secrets(scan, scan.root),
        "Secret": access.token_secret,
    },
    "discovery.k8s.io": {"EndpointSlice": network.endpoint_slice},
    "networking.k8s.io": {"Ingress": network.ingress, "NetworkPolicy": policies.policy},
    "autoscaling": {"HorizontalPodAutoscaler": scaling.autoscaler},
    "autoscaling.k8s.io": {"VerticalPodAutoscaler": scaling.vertical_autoscaler},
    "policy": {"PodDisruptionBudget": scaling.disruption_budget},
    "rbac.authorization.k8s.io": {
        **dict.fromkeys(("RoleBinding", "ClusterRoleBinding"), access.binding),
        **dict.fromkeys(("Role", "ClusterRole"), access.role),
    },
    "admissionregistration.k8s.io": {
        "MutatingWebhookConfiguration": access.webhooks,
        "ValidatingWebhookConfiguration": access.webhooks,
        "MutatingAdmissionPolicyBinding": access.policy_binding,
        "ValidatingAdmissionPolicyBinding": access.policy_binding,
    },
    "apiregistration.k8s.io": {"APIService": access.api_service},
    "apiextensions.k8s.io": {"CustomResourceDefinition": access.conversion_webhook},
    gateways.GROUP: {
        "Gateway": gateways.gateway,
        **dict.fromkeys(("HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute"), gateways.route),
    },
    monitoring.GROUP: {
        "ServiceMonitor": monitoring.service_monitor,
        "PodMonitor": monitoring.pod_monitor,
        "Probe": monitoring.probe,
        "PrometheusRule": monitoring.selected_by_prometheus,
        "ScrapeConfig": monitoring.scrape_config,
        "AlertmanagerConfig": monitoring.secret_keys,
        **dict.fromkeys(("Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"), monitoring.server),
    },
}


def wired(obj: Obj, cluster: ClusterView, *, is_start_tried: bool = False) -> CheckResult:
    scan = Scan(obj, cluster)
    scan.is_start_tried = is_start_tried
    inspect = _inspector_for(scan)
    if inspect is None:
        return CheckResult("unknown", f"wired does not support kind {scan.ref.kind}: use expr or matches")
    try:
        inspect(scan)
    except Unreadable as error:
        scan.unknowns.append(str(error))
    if scan.warnings:
        return scan.result(f"{scan.ref} has flaws, but nothing is known to depend on them")
    return scan.result(f"all references of {scan.ref} are valid")


def selects_nothing_harmlessly(obj: Obj, cluster: ClusterView) -> bool:
    """Returns whether the object selects no pods, and that is only a warning."""
    result = wired(obj, cluster)
    return result.state == "ok" and any(flaw.rule == "wired/pod-selector" for flaw in result.warnings)


def has_references(obj: Obj) -> bool:
    """Returns whether `wired` has anything to check: it reads the cluster, or already finds a problem."""
    scan = Scan(obj, _NoAccess())
    try:
        if inspect := _inspector_for(scan):
            inspect(scan)
    except Unreadable:
        return True
    return bool(scan.problems or scan.warnings or scan.unknowns)


def _inspector_for(scan: Scan) -> Callable[[Scan], None] | None:
    if (scan.ref.api_version, scan.ref.kind) in POD_TEMPLATE_PATHS:
        return workloads.workload
    return _INSPECTORS.get(scan.ref.group, {}).get(scan.ref.kind)


class _NoAccess:
    """A cluster view that refuses every read."""

    def get(self, *_: object, **__: object) -> NoReturn:
        raise Unreadable

    find = get


def _check(obj: Obj, _: Wired, context: CheckContext) -> CheckResult:
    return wired(obj, context, is_start_tried=Ref.of(obj).key in context.goal.tried_cron_jobs)


CHECK = CheckType(for_each_object(_check), finds_static_flaws=True)
