"""A cluster held in a list, and short ways to write objects."""

from datetime import UTC, datetime

from donegate.checks.cluster_view import Unreadable
from donegate.core.yaml import parse
from donegate.k8s.selectors import selects

GROUPS = {
    "apps": "Deployment StatefulSet DaemonSet ReplicaSet",
    "batch": "Job CronJob",
    "networking.k8s.io": "Ingress IngressClass NetworkPolicy",
    "autoscaling": "HorizontalPodAutoscaler",
    "policy": "PodDisruptionBudget",
    "storage.k8s.io": "StorageClass",
    "rbac.authorization.k8s.io": "Role RoleBinding ClusterRole",
    "admissionregistration.k8s.io": "ValidatingWebhookConfiguration",
    "apiregistration.k8s.io": "APIService",
    "gateway.networking.k8s.io": "Gateway HTTPRoute ReferenceGrant",
    "monitoring.coreos.com": "ServiceMonitor PodMonitor Probe Prometheus PrometheusRule",
}
API = {kind: f"{group}/v1" for group, kinds in GROUPS.items() for kind in kinds.split()}
CLUSTER_WIDE = {"Namespace", "StorageClass", "IngressClass", "PersistentVolume", "ClusterRole"}


def obj(kind, name="it", body="", **metadata):
    """`body` is the inside of a YAML flow mapping."""
    place = {} if kind in CLUSTER_WIDE else {"namespace": "ns"}
    head = {"apiVersion": API.get(kind, "v1"), "kind": kind, "metadata": {"name": name, **place, **metadata}}
    return head | parse(f"{{{body}}}", "test")[0].value


def workload(container="", pod="", spec="", kind="Deployment", name="web", labels="app: web"):
    pod = f"containers: [{{name: c, {container}}}], {pod}"
    template = f"template: {{metadata: {{labels: {{{labels}}}}}, spec: {{{pod}}}}}"
    inner = f"jobTemplate: {{spec: {{{template}}}}}" if kind == "CronJob" else template
    return obj(kind, name, f"spec: {{{inner}, {spec}}}")


class FakeCluster:
    now = datetime(2030, 1, 1, tzinfo=UTC)

    def __init__(self, *objects, forbidden=()):
        self.objects = objects
        self.forbidden = forbidden
        self.read = set()

    def get(self, kind, namespace, name, api_version=None):
        return next((o for o in self._of(kind, namespace) if o["metadata"]["name"] == name), None)

    def find(self, kind, namespace, selector=None, api_version=None):
        assert kind != "Secret"
        return [o for o in self._of(kind, namespace) if selects(selector, o["metadata"].get("labels"))]

    def _of(self, kind, namespace):
        kind = kind.partition(".")[0]
        self.read.add(kind)
        if kind in self.forbidden:
            raise Unreadable(f"may not read {kind}")
        everywhere = namespace is None or kind in CLUSTER_WIDE
        return [
            o
            for o in self.objects
            if o["kind"] == kind and (everywhere or o["metadata"]["namespace"] == namespace)
        ]
