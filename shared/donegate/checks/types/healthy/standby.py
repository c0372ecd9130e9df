"""Workloads whose standby pods are never ready, by design."""

from donegate.checks.context import CheckContext
from donegate.checks.selection import is_target
from donegate.core.objects import Obj, Ref, dig
from donegate.k8s.fields import containers, is_true, labels

MIN_READY = "donegate.io/min-ready"


def annotated_min_ready(obj: Obj) -> int | None:
    """Returns the annotation's value, if it is a positive number."""
    text = str(dig(obj, "metadata", "annotations", MIN_READY, default=""))
    return int(text) or None if text.isdecimal() and len(text) < 10 else None


def min_ready(obj: Obj, context: CheckContext) -> int | None:
    """Returns how many pods must be ready, if a criterion or an annotation says so."""
    ref, recorded = Ref.of(obj), context.goal.recorded
    declared = [
        check.min_ready
        for check in context.goal.standbys
        if check.min_ready and is_target(check, ref, labels(obj), context)
    ]
    if declared:
        return max(declared)
    annotated = annotated_min_ready(obj)
    if annotated and recorded.baseline and any(written.key == ref.key for written in recorded.written):
        # A worker must not pass by adding the annotation itself.
        return recorded.baseline.min_ready.get(ref.key)
    return annotated


def is_standby(pod: Obj) -> bool:
    """Returns whether the pod is not ready, although all its containers run."""
    statuses = dig(pod, "status", "containerStatuses")
    is_up = statuses and all(
        dig(status, "state", "running") or (".init" in field and status.get("ready"))
        for field, status in containers(pod)
    )
    return bool(is_up) and not is_true(pod, "Ready")
