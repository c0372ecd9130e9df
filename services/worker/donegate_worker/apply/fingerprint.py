"""Detects whether someone has changed an object since we wrote it. Controllers do not count."""

import hashlib
import json
from copy import deepcopy

from donegate.core.objects import Obj, dig
from donegate.k8s.clean import without_server_fields

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
# Filled in by the scheduler and the volume binder; replicas are compared apart.
_SET_BY_CONTROLLERS = ("nodeName", "volumeName", "claimRef", "replicas")
_BINDER_MARKS = ("pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/")


def fingerprint(obj: Obj, salt: str) -> str:
    content = without_server_fields(obj)
    metadata = content.pop("metadata")
    notes = {
        key: value
        for key, value in metadata.get("annotations", {}).items()
        if not key.startswith(_BINDER_MARKS)
    }
    if isinstance(spec := content.get("spec"), dict):
        content["spec"] = {key: value for key, value in spec.items() if key not in _SET_BY_CONTROLLERS}
    text = json.dumps([salt, obj["metadata"]["uid"], metadata.get("labels"), notes, content], sort_keys=True)
    return f"{hashlib.sha256(text.encode()).hexdigest()[:24]}:{dig(obj, 'spec', 'replicas', default='')}"


def is_unchanged(obj: Obj, salt: str, earlier: str) -> bool:
    content = earlier.split(":")[0]
    prints = (fingerprint(version, salt) for version in (obj, _before_any_restart(obj)))
    return any(now == earlier or (now.split(":")[0] == content and is_autoscaled(obj)) for now in prints)


def _before_any_restart(obj: Obj) -> Obj:
    if not dig(obj, "spec", "template", "metadata", "annotations", RESTARTED_AT):
        return obj
    obj = deepcopy(obj)
    metadata = obj["spec"]["template"]["metadata"]
    del metadata["annotations"][RESTARTED_AT]
    if not metadata["annotations"]:
        del metadata["annotations"]
    return obj


def with_controller_fields(live: Obj, earlier: Obj) -> Obj:
    """A copy of an earlier version, with what the scheduler and the volume binder have filled in since."""
    merged = deepcopy(earlier)
    for key in _SET_BY_CONTROLLERS:
        if key != "replicas" and dig(live, "spec", key) and isinstance(merged.get("spec"), dict):
            merged["spec"].setdefault(key, live["spec"][key])
    for key, value in dig(live, "metadata", "annotations", default={}).items():
        if key.startswith(_BINDER_MARKS):
            merged["metadata"].setdefault("annotations", {})[key] = value
    return merged


def is_autoscaled(obj: Obj) -> bool:
    return any(
        (entry.get("manager"), entry.get("subresource")) == ("kube-controller-manager", "scale")
        for entry in dig(obj, "metadata", "managedFields", default=[])
    )
