"""Deployments, StatefulSets, DaemonSets and ReplicaSets: rolled out, and every current pod stable."""

from dataclasses import replace

from donegate.checks.cluster_view import CheckResult, NotRecorded, Unreadable, each
from donegate.checks.context import CheckContext
from donegate.checks.results import MAX_FINDINGS, all_of, broken, named, ok, waiting
from donegate.checks.selection import is_target
from donegate.checks.types.healthy.liveness import liveness
from donegate.checks.types.healthy.namespace_state import events_about, restarts
from donegate.checks.types.healthy.pods import running, window_for
from donegate.checks.types.healthy.revisions import WorkloadPods, partition, pods_of
from donegate.core.objects import Obj, Ref, dig
from donegate.k8s.fields import condition, explained, is_true, labels

KINDS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController")


def workload(obj: Obj, scene: CheckContext, stable_for: float | None) -> CheckResult:
    if stale := stale_status(obj):
        return stale
    wanted = desired(obj)
    if wanted == 0 and not zero_was_asked(obj, scene):
        why = "no node matches it" if obj["kind"] == "DaemonSet" else "it is scaled to zero"
        return replace(
            broken(obj, "spec.replicas", "at least one pod", f"0 of 0 pods: {why}"), may_arrive=True
        )
    try:
        pods = pods_of(obj, scene)
    except NotRecorded:
        note = "The dump holds no pods, so restarts and the stability window were not checked"
        return _halted(obj, WorkloadPods([], [])) or _unfinished(obj) or ok(obj, "is rolled out", note)
    window = window_for(obj, pods.current + pods.old, scene, stable_for)
    judgement = _every_pod(pods.current, scene, window)
    if judgement.state == "broken":
        return judgement
    if halted := _halted(obj, pods) or (judgement.state == "ok" and _cannot_create(obj, pods, scene)):
        return all_of([halted, judgement], "")
    if judgement.state != "ok":
        return judgement
    if unfinished := _unfinished(obj):
        return unfinished
    if pods.old or len(pods.current) != wanted:
        found = f"{len(pods.current)} of {wanted} pods are current, and {len(pods.old)} are old"
        return waiting(obj, "status", f"{wanted} current pods", found)
    notes = (
        [f"{named(obj)} keeps pods below partition {partition(obj)} as they were"] if partition(obj) else []
    )
    ready = ok(obj, f"has {wanted} of {wanted} pods ready", *notes)
    return all_of([ready, liveness(pods.current, scene, stable_for)], ready.reason) if window else ready


def _every_pod(pods: list[Obj], scene: CheckContext, window: float) -> CheckResult:
    """A few pods that are not ready say enough, and those that restarted most say it best."""
    ready = [pod for pod in pods if is_true(pod, "Ready")]
    unready = sorted((pod for pod in pods if not is_true(pod, "Ready")), key=restarts, reverse=True)
    return all_of(each(unready[:MAX_FINDINGS] + ready, lambda pod: running(pod, scene, window)), "")


def stale_status(obj: Obj) -> CheckResult | None:
    generation, observed = (
        obj["metadata"].get("generation", 0),
        dig(obj, "status", "observedGeneration", default=0),
    )
    if observed >= generation and obj.get("status"):
        return None
    return waiting(
        obj, "status.observedGeneration", str(generation), "its controller has not seen the change"
    )


def desired(obj: Obj) -> int:
    if obj["kind"] == "DaemonSet":
        return int(dig(obj, "status", "desiredNumberScheduled", default=0))
    return int(dig(obj, "spec", "replicas", default=1))


def zero_was_asked(obj: Obj, scene: CheckContext) -> bool:
    return any(is_target(check, Ref.of(obj), labels(obj), scene) for check in scene.goal.scalings_to_zero)


def _unfinished(obj: Obj) -> CheckResult | None:
    wanted = desired(obj)
    if obj["kind"] == "DaemonSet":
        counts = dict.fromkeys(("updatedNumberScheduled", "numberReady", "numberAvailable"), wanted)
    else:
        counts = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), wanted)
    if obj["kind"] == "Deployment" or (obj["kind"] == "StatefulSet" and not partition(obj)):
        counts = {"updatedReplicas": wanted} | counts
    for field, count in counts.items():
        if (found := obj["status"].get(field, 0)) != count:
            return waiting(
                obj, f"status.{field}", str(count), f"rolling out: {field} is {found}, not {count}"
            )
    return None


def _halted(obj: Obj, pods: WorkloadPods) -> CheckResult | None:
    """A rollout that its controller will not take any further."""
    if not pods.old and not _unfinished(obj):
        return None
    progressing = condition(obj, "Progressing")
    if progressing.get("reason") == "ProgressDeadlineExceeded":
        return broken(obj, "status.conditions[Progressing]", "True", explained(progressing))
    if dig(obj, "spec", "paused") and (pods.old or not obj["status"].get("updatedReplicas")):
        return broken(obj, "spec.paused", "false", "the rollout is paused")
    if pods.old and dig(obj, "spec", "updateStrategy", "type") == "OnDelete":
        found = "runs the old template, and with updateStrategy OnDelete must be deleted to be replaced"
        return broken(pods.old[0], "metadata.labels", "the latest revision", found)
    if obj["kind"] == "StatefulSet" and dig(obj, "spec", "podManagementPolicy") != "Parallel":
        for pod in pods.old:
            states = (
                dig(s, "state", "waiting", "reason")
                for s in dig(pod, "status", "containerStatuses", default=())
            )
            if any(state not in (None, "ContainerCreating", "PodInitializing") for state in states):
                found = "is broken on the old template, and its StatefulSet keeps it until it is deleted"
                return broken(pod, "metadata.labels", "the latest revision", found)
    return None


def _cannot_create(obj: Obj, pods: WorkloadPods, scene: CheckContext) -> CheckResult | None:
    """A quota, an admission rule or a missing ServiceAccount refuses the pods."""
    if len(pods.current) >= desired(obj):
        return None
    if obj["kind"] not in ("StatefulSet", "DaemonSet"):
        refusal = explained(condition(obj, "ReplicaFailure")) if is_true(obj, "ReplicaFailure") else ""
    else:
        refusal = refused_creation(obj, scene) if not pods.current else ""
    # While a rollout proceeds under a tight quota, each old pod that goes makes room for a new one.
    if not refusal or (pods.old and pods.current):
        return None
    return broken(obj, "status", f"{desired(obj)} pods", refusal)


def refused_creation(obj: Obj, scene: CheckContext) -> str:
    """Some controllers say only in an event that they cannot create pods."""
    try:
        own = events_about(obj, scene)
    except Unreadable:
        return ""
    latest = max(own, key=lambda event: int(event["metadata"].get("resourceVersion", 0)), default={})
    return explained(latest) if latest.get("reason") == "FailedCreate" else ""
