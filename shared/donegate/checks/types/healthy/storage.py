"""The health of PersistentVolumeClaims and PersistentVolumes."""

from datetime import datetime, timedelta

from donegate.checks.cluster_view import Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, broken, broken_after, named, ok, waiting
from donegate.checks.types.healthy.namespace_state import has_consumer
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import created, reason_text
from donegate.k8s.quantity import quantity

# The PersistentVolume controller looks for a statically provisioned volume every 15 s.
_BINDER_RETRIES = timedelta(seconds=20)
_CONSUMER_ARRIVES = timedelta(seconds=5)
_CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class"


def claim(obj: Obj, context: CheckContext) -> CheckResult:
    phase = dig(obj, "status", "phase", default="Pending")
    if phase == "Bound":
        wanted = dig(obj, "spec", "resources", "requests", "storage")
        has = dig(obj, "status", "capacity", "storage")
        if has and (quantity(has) or 0) < (quantity(wanted) or 0):
            return waiting("healthy/pvc-capacity", obj, "status.capacity.storage", wanted, f"still {has}")
        return ok(obj, "is bound")
    if phase != "Pending":
        return broken("healthy/pvc-bound", obj, "status.phase", "Bound", phase)
    try:
        return _pending(obj, context)
    except Unreadable:
        return _unbound(obj, "Pending")


def _unbound(obj: Obj, found: str, until: datetime | None = None) -> CheckResult:
    return waiting("healthy/pvc-bound", obj, "status.phase", "Bound", found, until)


def _pending(obj: Obj, context: CheckContext) -> CheckResult:
    name = _class_of(obj)
    storage_class = context.get("StorageClass", None, name, "storage.k8s.io/v1") if name else None
    if storage_class and storage_class.get("volumeBindingMode") == "WaitForFirstConsumer":
        return _waits_for_a_pod(obj, context)
    if storage_class and storage_class.get("provisioner") != "kubernetes.io/no-provisioner":
        return _unbound(obj, f"Pending, waiting for provisioner {storage_class.get('provisioner')}")
    # Without a provisioner, only a statically provisioned volume can be bound.
    volumes = context.find("PersistentVolume", None, None, "v1")
    if storage_class:
        found = f"Pending: StorageClass {name} has no provisioner, and no PersistentVolume matches"
    else:
        found = f"Pending: StorageClass {name} not found" if name else "Pending: it has no StorageClass"
    problem = broken("healthy/storage-class", obj, "spec.storageClassName", "a usable StorageClass", found)
    if any(_class_of(found) == name for found in volumes):
        return broken_after(created(obj) + _BINDER_RETRIES, context.now, problem)
    return problem


def _class_of(obj: Obj) -> str:
    """Returns the StorageClass of a claim or a volume. The older annotation takes priority."""
    named_in_spec = dig(obj, "spec", "storageClassName", default="")
    return str(dig(obj, "metadata", "annotations", _CLASS_ANNOTATION, default=named_in_spec))


def _waits_for_a_pod(obj: Obj, context: CheckContext) -> CheckResult:
    if has_consumer(obj, context):
        return _unbound(obj, "Pending, until its pod is scheduled")
    deadline = created(obj) + _CONSUMER_ARRIVES
    if context.now < deadline:
        return _unbound(obj, "Pending, until a pod uses it", deadline)
    return ok(obj, "is ready for its first pod", f"{named(obj)} binds only when a pod uses it; none does yet")


def volume(obj: Obj, context: CheckContext) -> CheckResult:
    phase = dig(obj, "status", "phase", default="Pending")
    if phase in ("Available", "Bound"):
        return ok(obj, f"is {phase.lower()}")
    found = " ".join(filter(None, (phase, reason_text(obj.get("status") or {}))))
    report = waiting if phase == "Pending" else broken
    return report("healthy/phase", obj, "status.phase", "Available or Bound", found)
