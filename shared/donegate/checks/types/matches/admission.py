"""Tells what admission or a deployment tool changed in a manifest from what was never applied."""

import json
from collections.abc import Sequence
from typing import Any

from donegate.checks.results import MAX_FINDINGS, CheckResult, all_of, named, warning
from donegate.checks.types.matches.comparison import Comparison, Difference, as_json, dotted
from donegate.core.objects import Obj, dig
from donegate.goal.admission import Admission
from donegate.k8s.extra_fields import DEPLOYERS, EDITORS
from donegate.k8s.last_applied import last_applied, wrote_last_applied
from donegate.k8s.normalize import Path, is_equivalent
from donegate.k8s.ownership import owner_of

_INSTANCE_LABEL = ("metadata", "labels", "app.kubernetes.io/instance")
_AUTOPILOT = "autopilot.gke.io/resource-adjustment"


def without_admitted(
    obj: Obj, differences: Sequence[Difference], admission: Admission | None
) -> tuple[list[Difference], CheckResult]:
    """Returns the differences that remain, and a result with a note or a warning for each of the others."""
    remaining, results = [], []
    for difference in differences:
        path, wanted, found = difference
        change = f"{dotted(path)} is {as_json(found)}, not {as_json(wanted)}"
        if who := _changed_by(obj, difference, admission):
            results.append(CheckResult("ok", "", notes=(f"{named(obj)}: {who} changed it: {change}",)))
        elif not admission and _has_more_tolerations(obj, difference):
            why = f"{change}; a webhook may have added the others"
            results.append(warning("matches/tolerations", obj, dotted(path), as_json(wanted), why))
        else:
            remaining.append(difference)
    return remaining, all_of(results[:MAX_FINDINGS])


def _changed_by(obj: Obj, difference: Difference, admission: Admission | None) -> str:
    if admission and _was_in_answer(difference, admission):
        return "admission"
    if difference.path == _INSTANCE_LABEL and (owner := owner_of(obj)) and owner.tool == "Argo CD":
        return "Argo CD"
    if _was_adjusted_by_autopilot(obj, difference):
        return "GKE Autopilot"
    if manager := _filled_in_by(obj, difference):
        return manager
    return "admission" if _was_sent_as_wanted(obj, difference) else ""


def _filled_in_by(obj: Obj, difference: Difference) -> str:
    """Returns the controller that keeps its state in a ConfigMap's key, which the manifest leaves empty."""
    if obj["kind"] != "ConfigMap" or difference.path[0] != "data" or difference[1] != "":
        return ""
    entries = dig(obj, "metadata", "managedFields", default=())
    managers = [
        one.get("manager", "") for one in entries if _owns(one.get("fieldsV1") or {}, difference.path)
    ]
    return managers[0] if managers and (EDITORS | DEPLOYERS).isdisjoint(managers) else ""


def _was_in_answer(difference: Difference, admission: Admission) -> bool:
    path, wanted, found = difference
    comparison, field = Comparison(admission.ref.kind, built_in=False), dotted(path)
    return any(
        one.field == field
        and all(comparison.fits(path, a, b) for a, b in ((one.sent, wanted), (one.stored, found)))
        for one in admission.changed
    )


def _was_sent_as_wanted(obj: Obj, difference: Difference) -> bool:
    """Returns whether `kubectl apply` sent the wanted value, and nobody has set the field since.

    The server assigns managers before admission, so a value that a webhook replaces stays the sender's.
    """
    path, wanted, found = difference
    if wanted is None or found is None:
        return False
    entries = dig(obj, "metadata", "managedFields", default=())
    owners = [entry for entry in entries if _owns(entry.get("fieldsV1") or {}, path)]
    if not (owners and all(map(wrote_last_applied, owners)) and (sent := last_applied(obj))):
        return False
    return Comparison.of(obj).fits(path, wanted, _value_at(sent, path))


def _owns(fields: Obj, path: Path) -> bool:
    if not path:
        return True
    if not path[0].startswith("["):
        inner = [fields[key]] if (key := f"f:{path[0]}") in fields else []
    else:
        inner = [
            sub
            for key, sub in fields.items()
            if key.startswith("k:") and _is_item(json.loads(key[2:]), path[0])
        ]
    # A list or a map with no fields of its own is owned as a whole.
    return any(not sub or _owns(sub, path[1:]) for sub in inner)


def _is_item(item: Any, step: str) -> bool:
    keys = ("name", "mountPath", "containerPort", "port")
    return any(dig(item, key) is not None and f"[{item[key]}]" == step for key in keys)


def _value_at(value: Any, path: Path) -> Any:
    for step in path:
        if not isinstance(value, list):
            value = dig(value, step)
        else:
            named_items = [item for item in value if _is_item(item, step)]
            numbered = [item for index, item in enumerate(value) if f"[{index}]" == step]
            value = (named_items or numbered or [None])[-1]
    return value


def _was_adjusted_by_autopilot(obj: Obj, difference: Difference) -> bool:
    """Autopilot records each container's resources before and after, in an annotation."""
    path, wanted, found = difference
    if len(path) < 5 or path[-3] != "resources":
        return False
    try:
        record = json.loads(dig(obj, "metadata", "annotations", _AUTOPILOT, default=""))
    except ValueError:
        return False
    sent, stored = (_value_at(record, (side, *path[-5:-3], *path[-2:])) for side in ("input", "output"))
    return is_equivalent(path, wanted, sent, True) and is_equivalent(path, found, stored, True)


def _has_more_tolerations(obj: Obj, difference: Difference) -> bool:
    """The list has one manager as a whole. With no record of what was sent, nothing tells who added to it."""
    path, wanted, found = difference
    if path[-1] != "tolerations" or not (isinstance(wanted, list) and isinstance(found, list)):
        return False
    return last_applied(obj) is None and Comparison.of(obj).fits(("spec", "tolerations"), wanted, found)
