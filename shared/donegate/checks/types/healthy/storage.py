"""Claims and volumes."""

from datetime import timedelta

from donegate.checks.cluster_view import CheckResult, Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.results import broken, broken_after, named, ok, waiting
from donegate.checks.types.healthy.namespace_state import has_consumer
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import created, explained
from donegate.k8s.quantity import quantity

# The volume controller looks for a volume that was made by hand every fifteen seconds.
_BINDER_RETRIES = timedelta(seconds=20)
_CONSUMER_ARRIVES = timedelta(seconds=5)


def claim(obj: Obj, scene: CheckContext) -> CheckResult:
    phase = dig(obj, "status", "phase", default="Pending")
    if phase == "Bound":
        wanted, has = (
            dig(obj, "spec", "resources", "requests", "storage"),
            dig(obj, "status", "capacity", "storage"),
        )
        if has and (quantity(has) or 0) < (quantity(wanted) or 0):
            return waiting(obj, "status.capacity.storage", wanted, f"still {has}, of {wanted} requested")
        return ok(obj, "is bound")
    if phase != "Pending":
        return broken(obj, "status.phase", "Bound", phase)
    try:
        return _pending(obj, scene)
    except Unreadable:
        return waiting(obj, "status.phase", "Bound", "Pending")


def _pending(obj: Obj, scene: CheckContext) -> CheckResult:
    name = dig(obj, "spec", "storageClassName")
    storage_class = scene.get("StorageClass", None, name, "storage.k8s.io/v1") if name else None
    if storage_class and storage_class.get("volumeBindingMode") == "WaitForFirstConsumer":
        return _waits_for_a_pod(obj, scene)
    if storage_class and storage_class.get("provisioner") != "kubernetes.io/no-provisioner":
        return waiting(obj, "status.phase", "Bound", f"Pending, for {storage_class.get('provisioner')}")
    # Without a provisioner, only a volume made by hand can bind it.
    volumes = scene.find("PersistentVolume", None, None, "v1")
    if storage_class:
        found = f"Pending: StorageClass {name} provisions nothing, and no volume fits"
    else:
        found = f"Pending: StorageClass {name} is not found" if name else "Pending: it has no StorageClass"
    trouble = broken(obj, "spec.storageClassName", "a class that provides a volume", found)
    if any(dig(found, "spec", "storageClassName", default="") == (name or "") for found in volumes):
        return broken_after(created(obj) + _BINDER_RETRIES, scene.now, trouble)
    return trouble


def _waits_for_a_pod(obj: Obj, scene: CheckContext) -> CheckResult:
    if has_consumer(obj, scene):
        return waiting(obj, "status.phase", "Bound", "Pending, until its pod is scheduled")
    if scene.now < (deadline := created(obj) + _CONSUMER_ARRIVES):
        return waiting(obj, "status.phase", "Bound", "Pending, until a pod uses it", deadline)
    return ok(obj, "is ready for its first pod", f"{named(obj)} binds only when a pod uses it; none does yet")


def volume(obj: Obj, scene: CheckContext) -> CheckResult:
    phase = dig(obj, "status", "phase", default="Pending")
    if phase in ("Available", "Bound"):
        return ok(obj, f"is {phase.lower()}")
    found = " ".join(filter(None, (phase, explained(obj.get("status") or {}))))
    return (waiting if phase == "Pending" else broken)(obj, "status.phase", "Available or Bound", found)
