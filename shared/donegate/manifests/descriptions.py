"""Writes the sentences of derived criteria."""

from collections.abc import Sequence

from donegate.core import text
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.routes import ROUTE_KINDS
from donegate.k8s.selectors import format_selector

_HEALTHY = {
    "DaemonSet": "is rolled out on every node it targets, and stays up",
    "Pod": "is ready and stays up, or has run to completion",
    "Job": "completes successfully",
    "CronJob": "is scheduled, and its latest run has not failed",
    "Service": "has ready endpoints",
    "Ingress": "has an address, if the cluster has an ingress controller",
    "PersistentVolumeClaim": "is bound",
    "PersistentVolume": "is available or bound",
    "HorizontalPodAutoscaler": "finds its target, and scales it if the cluster serves its metrics",
    "PodDisruptionBudget": "has enough healthy pods",
    "Namespace": "is active",
    "ResourceQuota": "is enforced",
    "CustomResourceDefinition": "is established",
    "APIService": "is available",
}
_SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
_WIRED = {
    "Service": "selects pods{selector} that have its target ports",
    "Ingress": "routes to Services and ports that exist",
    "NetworkPolicy": "selects pods, and its rules take effect",
    "PodDisruptionBudget": "selects pods",
    "HorizontalPodAutoscaler": "has a scale target with the resource requests that it needs",
    "RoleBinding": "refers to a role and ServiceAccounts that exist",
    "ClusterRoleBinding": "refers to a role and ServiceAccounts that exist",
    "Role": "uses valid API resource names",
    "ClusterRole": "uses valid API resource names",
    "PersistentVolumeClaim": "requests storage that the cluster can provide",
    "ServiceMonitor": "selects Services that have its ports, and is selected by Prometheus, if there is one",
    "PodMonitor": "selects pods that have its ports, and is selected by Prometheus, if there is one",
    "PrometheusRule": "is selected by Prometheus, if there is one",
}


def applied(obj: Obj, title: str, autoscaled: bool) -> str:
    if (obj["apiVersion"], obj["kind"]) == ("v1", "Secret"):
        keys = [*(obj.get("data") or ()), *(obj.get("stringData") or ())]
        noun = "key" if len(keys) == 1 else "keys"
        return f"{title} exists with the {noun} {listed(keys)}" if keys else f"{title} exists"
    exception = autoscaled and dig(obj, "spec", "replicas") is not None
    return f"{title} exists as written" + (", with replicas left to its autoscaler" if exception else "")


def healthy(obj: Obj, title: str, autoscaled: bool, min_ready: int | None = None) -> str:
    if min_ready and dig(obj, "spec", "replicas") != 0:
        return f"{title} is rolled out and stays up, with at least {min_ready} ready and the rest on standby"
    if obj["kind"] not in _SCALABLE:
        return f"{title} {_HEALTHY.get(obj['kind'], 'reports that it is healthy')}"
    replicas = dig(obj, "spec", "replicas")
    if replicas == 0:
        return f"{title} is scaled to zero, as written"
    if autoscaled or replicas in (None, 1):
        return f"{title} is rolled out and stays up"
    return f"{title} is rolled out, and its {replicas} replicas stay up"


def wired(obj: Obj, title: str) -> str:
    if obj["kind"] not in _WIRED:
        return f"{title} refers only to objects that exist"
    labels = FieldPath(obj).at("spec.selector").mapping if obj["kind"] == "Service" else {}
    selector = f" ({format_selector({'matchLabels': labels})})" if len(labels) == 1 else ""
    return f"{title} {_WIRED[obj['kind']].format(selector=selector)}"


def dependencies(obj: Obj, title: str) -> str:
    if obj["kind"] in ("Service", "NetworkPolicy"):
        return f"{title} cuts off none of the workloads that use it or that it applies to"
    if obj["kind"] in ROUTE_KINDS:
        return f"{title} has backends that are ready"
    return f"{title} can reach the addresses that it is given"


def errors(title: str) -> str:
    return f"{title} logs no new error that another source confirms"


def requests(title: str) -> str:
    return f"{title} answers on each pod (sends pings, or up to 100 GETs per port, without credentials)"


def valid(obj: Obj, title: str) -> str:
    if obj["kind"] == "PrometheusRule":
        return f"{title} has valid rules and PromQL"
    return f"{title} has embedded files and queries with valid syntax"


def listed(names: Sequence[str]) -> str:
    """Join names as "a, b and c"."""
    if len(names) == 1 or len(names) > 5:
        return text.listed(names)
    return f"{text.listed(names[:-1])} and {names[-1]}"
