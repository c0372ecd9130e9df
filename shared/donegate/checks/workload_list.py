"""Lists the workloads of a namespace that are meant to run."""

from contextlib import suppress

from donegate.checks.cluster_view import ClusterView, NotRecorded, gather
from donegate.checks.pod_sources import POD_TEMPLATE_PATHS
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import controller, is_terminating


def running_workloads(cluster: ClusterView, namespace: str) -> list[Obj]:
    """Leaves out pods, ReplicaSets and Jobs that another workload manages."""

    def of_kind(kind: tuple[str, str]) -> list[Obj]:
        with suppress(NotRecorded):
            return cluster.find(kind[1], namespace, None, kind[0])
        return []

    found = (obj for objects in gather(POD_TEMPLATE_PATHS, of_kind) for obj in objects)
    return [obj for obj in found if not (_is_managed(obj) or is_idle(obj) or is_terminating(obj))]


def is_idle(workload: Obj) -> bool:
    return dig(workload, "spec", "replicas") == 0 or dig(workload, "spec", "suspend") is True


def runs_once(workload: Obj) -> bool:
    is_one_shot = workload["kind"] == "Pod" and dig(workload, "spec", "restartPolicy") in (
        "Never",
        "OnFailure",
    )
    return is_one_shot or workload["kind"] == "Job"


def _is_managed(obj: Obj) -> bool:
    return obj["kind"] in ("Pod", "ReplicaSet", "Job") and bool(controller(obj))
