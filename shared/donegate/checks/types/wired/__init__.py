"""`wired`: all that an object refers to or selects exists and fits."""

from collections.abc import Callable
from datetime import datetime
from typing import NoReturn

from donegate.checks.cluster_view import CheckResult, ClusterView, Unreadable
from donegate.checks.inspection import Inspection
from donegate.checks.pod_sources import TEMPLATES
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
from donegate.core.objects import Obj

_RULES: dict[str, dict[str, Callable[[Inspection], None]]] = {
    "": {
        "Service": network.service,
        "Endpoints": network.endpoints,
        "PersistentVolumeClaim": storage.claim,
        "ServiceAccount": access.service_account,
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
        "PrometheusRule": monitoring.picked_up,
        "ScrapeConfig": monitoring.scrape_config,
        "AlertmanagerConfig": monitoring.secret_keys,
        **dict.fromkeys(("Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"), monitoring.server),
    },
}


def wired(obj: Obj, world: ClusterView) -> CheckResult:
    look = Inspection(obj, world)
    if (rule := _rule_for(look)) is None:
        return CheckResult(
            "unknown", f"the references of a {look.ref.kind} are not known: use expr or matches"
        )
    try:
        rule(look)
    except Unreadable as error:
        look.unknowns.append(str(error))
    return look.judgement(f"all that {look.ref} refers to exists and fits")


def has_references(obj: Obj) -> bool:
    """Whether `wired` has anything to judge: it would look at the cluster, or already sees a fault."""
    look = Inspection(obj, _Closed())
    try:
        if rule := _rule_for(look):
            rule(look)
    except Unreadable:
        return True
    return bool(look.faults or look.unknowns)


def _rule_for(look: Inspection) -> Callable[[Inspection], None] | None:
    if (look.ref.api_version, look.ref.kind) in TEMPLATES:
        return workloads.workload
    return _RULES.get(look.ref.group, {}).get(look.ref.kind)


class _Closed:
    """A world in which every read is refused."""

    @property
    def now(self) -> datetime:
        raise Unreadable

    def get(self, *_: object, **__: object) -> NoReturn:
        raise Unreadable

    find = get
