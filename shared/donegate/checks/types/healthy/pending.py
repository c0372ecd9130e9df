"""Finds why a pod is Pending."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from donegate.checks.cluster_view import Unreadable, gather
from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, broken, broken_after, missing_root, named, waiting, with_root
from donegate.checks.types.healthy.namespace_state import any_pod_terminating, events_about
from donegate.checks.types.healthy.storage import claim
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import condition, containers, created, parse_time, reason_text
from donegate.k8s.references import Reference, references_in

# The Cluster Autoscaler scans every 10 s, and Karpenter batches for as long.
_AUTOSCALER_REACTS = timedelta(seconds=25)
# The kubelet tries again about this often.
_KUBELET_RETRIES = timedelta(seconds=20)
# Controllers such as cert-manager and External Secrets create these after the pod. Secrets take longest.
_SECRET_ARRIVES, _OTHER_OBJECT_ARRIVES = timedelta(minutes=2), timedelta(seconds=30)
_SCALE_UP_EVENTS = {"TriggeredScaleUp", "Nominated"}


def cannot_start(pod: Obj, context: CheckContext) -> CheckResult | None:
    # These reads only find the cause sooner. If they fail, the pod is still reported as not ready.
    with suppress(Unreadable):
        needed = dict.fromkeys(use for use in references_in(pod.get("spec") or {}) if not use.optional)
        results = gather(needed, lambda use: _missing_reference(pod, use, context))
        if any(results):
            return min(filter(None, results), key=lambda result: result.state != "broken")
    if condition(pod, "PodScheduled").get("reason") == "Unschedulable":
        return _unschedulable(pod, context)
    for field, status in containers(pod):
        state = dig(status, "state", "waiting", default={})
        if state.get("reason") in ("CreateContainerConfigError", "CreateContainerError"):
            return _create_error(pod, field, state, context)
    return None


def _create_error(pod: Obj, field: str, state: Obj, context: CheckContext) -> CheckResult:
    rule, message = "healthy/container-create", state.get("message", "")
    problem = broken(rule, pod, field, "running", reason_text(state))
    if "not found" not in message and "couldn't find key" not in message:
        return problem
    # The missing object may have been created since the kubelet last tried.
    with suppress(Unreadable):
        for use in references_in(pod["spec"]):
            found = context.get(use.kind, pod["metadata"].get("namespace"), use.name, "v1")
            if found and use.name in message:
                return waiting(rule, pod, field, "running", f"will be retried: {reason_text(state)}")
    return broken_after(parse_time(dig(pod, "status", "startTime")) + _KUBELET_RETRIES, context.now, problem)


def _missing_reference(pod: Obj, use: Reference, context: CheckContext) -> CheckResult | None:
    found = context.get(use.kind, pod["metadata"].get("namespace"), use.name, "v1")
    source = f"{use.kind} {use.name}"
    wait = _SECRET_ARRIVES if use.kind == "Secret" else _OTHER_OBJECT_ARRIVES
    deadline = created(pod) + context.goal.settings.scaled(wait)
    if found is None:
        problem = broken("healthy/missing-reference", pod, "spec", source, f"{source} not found")
        problem = with_root(problem, missing_root(use.kind, pod["metadata"].get("namespace"), use.name))
        return broken_after(deadline, context.now, problem)
    if use.kind == "PersistentVolumeClaim":
        bound = claim(found, context)
        return bound if bound.state == "broken" or bound.recheck_at else None
    if use.key and use.key not in dig(found, "data", default={}):
        problem = broken(
            "healthy/missing-key", pod, "spec", f"key {use.key}", f"key {use.key} not found in {source}"
        )
        problem = with_root(
            problem, missing_root(use.kind, pod["metadata"].get("namespace"), use.name, use.key)
        )
        return broken_after(deadline, context.now, problem)
    return None


def _unschedulable(pod: Obj, context: CheckContext) -> CheckResult:
    scheduled = condition(pod, "PodScheduled")
    found = reason_text(scheduled)
    problem = broken("healthy/unschedulable", pod, "status.conditions[PodScheduled]", "True", found)
    still_waiting = replace(problem, state="waiting")
    if dig(pod, "status", "nominatedNodeName") or "unbound immediate" in scheduled.get("message", ""):
        return still_waiting
    try:
        reasons = {event.get("reason") for event in events_about(pod, context)}
    except Unreadable:
        return still_waiting
    if reasons & _SCALE_UP_EVENTS:
        return replace(still_waiting, reason=f"{named(pod)}: waits for a new node: {found}")
    if any_pod_terminating(pod, context):
        return still_waiting
    if "NotTriggerScaleUp" in reasons:
        return problem
    deadline = parse_time(scheduled.get("lastTransitionTime")) + _AUTOSCALER_REACTS
    return broken_after(deadline, context.now, problem)
