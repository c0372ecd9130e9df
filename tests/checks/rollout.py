"""A Deployment, its revisions and its pods, as the API server would hold them."""

from tests.verify.support import ago, k8s_object

REVISION = "deployment.kubernetes.io/revision"
APP = {"app": "web"}
WEB = {"type": "healthy", "kind": "deploy", "name": "web"}


def workload(kind="Deployment", replicas=1, spec=None, **status):
    counts = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), replicas)
    return k8s_object(
        kind,
        "web",
        "apps/v1",
        metadata={"generation": 2, "annotations": {REVISION: "2"}},
        spec={"replicas": replicas, "selector": {"matchLabels": APP}} | (spec or {}),
        status={"observedGeneration": 2} | counts | status,
    )


OLD, NEW = (
    k8s_object("ReplicaSet", f"web-{n}", "apps/v1", APP, workload(), {"annotations": {REVISION: n}})
    for n in "12"
)


def pod(name="a", owner=NEW, ready_for=600, labels=None, metadata=None, status=None, **container):
    is_ready = ready_for is not None
    running = {"name": "main", "ready": is_ready, "state": {"running": {"startedAt": ago(ready_for or 0)}}}
    ready = {"type": "Ready", "status": str(is_ready), "lastTransitionTime": ago(ready_for or 0)}
    whole = {"phase": "Running", "conditions": [ready], "containerStatuses": [running | container]}
    return k8s_object(
        "Pod", name, "v1", APP | (labels or {}), owner, metadata, spec={}, status=whole | (status or {})
    )


def crashed(ran_for, finished_ago):
    return {
        "terminated": {
            "exitCode": 1,
            "startedAt": ago(finished_ago + ran_for),
            "finishedAt": ago(finished_ago),
        }
    }
