"""Why a pod is still Pending."""

from contextlib import suppress
from datetime import timedelta

from donegate.checks.cluster_view import CheckResult, Unreadable, each
from donegate.checks.context import CheckContext
from donegate.checks.results import broken, broken_after, waiting
from donegate.checks.types.healthy.namespace_state import events_about, room_is_being_made
from donegate.checks.types.healthy.storage import claim
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import condition, explained, moment
from donegate.k8s.references import Reference, uses

# The cluster autoscaler looks every ten seconds, and Karpenter batches for as long.
_AUTOSCALER_REACTS = timedelta(seconds=25)
# The kubelet tries again about this often.
_KUBELET_RETRIES = timedelta(seconds=20)
_NODE_ON_ITS_WAY = {"TriggeredScaleUp", "Nominated"}


def cannot_start(pod: Obj, scene: CheckContext) -> CheckResult | None:
    # These reads only name a cause sooner. Without them the pod is still not ready.
    with suppress(Unreadable):
        needed = dict.fromkeys(use for use in uses(pod.get("spec") or {}) if not use.optional)
        if lacking := [found for found in each(needed, lambda use: _lacks(pod, use, scene)) if found]:
            return min(lacking, key=lambda found: found.state != "broken")
    if condition(pod, "PodScheduled").get("reason") == "Unschedulable":
        return _unschedulable(pod, scene)
    for statuses in ("initContainerStatuses", "containerStatuses"):
        for status in dig(pod, "status", statuses, default=()):
            state = dig(status, "state", "waiting", default={})
            if state.get("reason") in ("CreateContainerConfigError", "CreateContainerError"):
                trouble = broken(pod, f"status.{statuses}[{status['name']}]", "running", explained(state))
                return _refused(pod, state, trouble, scene)
    return None


def _refused(pod: Obj, state: Obj, trouble: CheckResult, scene: CheckContext) -> CheckResult:
    message = state.get("message", "")
    if "not found" not in message and "couldn't find key" not in message:
        return trouble
    # What it lacked may have just arrived.
    started = moment(dig(pod, "status", "startTime"))
    with suppress(Unreadable):
        for use in uses(pod["spec"]):
            found = scene.get(use.kind, pod["metadata"].get("namespace"), use.name, "v1")
            if found and use.name in message:
                return waiting(
                    pod, trouble.findings[0].field, "running", f"to be retried: {explained(state)}"
                )
    return broken_after(started + _KUBELET_RETRIES, scene.now, trouble)


def _lacks(pod: Obj, use: Reference, scene: CheckContext) -> CheckResult | None:
    found = scene.get(use.kind, pod["metadata"].get("namespace"), use.name, "v1")
    if found is None:
        return broken(
            pod, "spec", f"{use.kind} {use.name}", f"needs {use.kind} {use.name}, which is not found"
        )
    if use.kind == "PersistentVolumeClaim":
        bound = claim(found, scene)
        return bound if bound.state == "broken" or bound.look_again_at else None
    if use.key and use.key not in dig(found, "data", default={}):
        return broken(
            pod, "spec", f"key {use.key}", f"needs key {use.key}, which {use.kind} {use.name} lacks"
        )
    return None


def _unschedulable(pod: Obj, scene: CheckContext) -> CheckResult:
    scheduled = condition(pod, "PodScheduled")
    trouble = (pod, "status.conditions[PodScheduled]", "True", explained(scheduled))
    if dig(pod, "status", "nominatedNodeName") or "unbound immediate" in scheduled.get("message", ""):
        return waiting(*trouble)
    try:
        reasons = {event.get("reason") for event in events_about(pod, scene)}
    except Unreadable:
        return waiting(*trouble)
    if reasons & _NODE_ON_ITS_WAY:
        return waiting(*trouble[:3], f"waits for a new node: {trouble[3]}")
    if room_is_being_made(pod, scene):
        return waiting(*trouble)
    if "NotTriggerScaleUp" in reasons:
        return broken(*trouble)
    deadline = moment(scheduled.get("lastTransitionTime")) + _AUTOSCALER_REACTS
    return broken_after(deadline, scene.now, broken(*trouble))
