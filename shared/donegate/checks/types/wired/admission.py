"""What would refuse a template's pods. Otherwise a CronJob shows it only when its first run is due."""

from contextlib import suppress

from donegate.checks.cluster_view import Unreadable
from donegate.checks.inspection import Inspection, labels_of, name_of
from donegate.k8s.field_path import FieldPath
from donegate.k8s.fields import is_current_run, is_true
from donegate.k8s.host_access import host_access
from donegate.k8s.quantity import quantity

_COMPUTE = ("cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory")
_EITHER = ("requests", "limits")
_DEFAULTS = {"requests": "defaultRequest", "limits": "default"}


def non_root(look: Inspection, pod: FieldPath, container: FieldPath) -> None:
    user = _security(pod, container, "runAsUser")
    if _security(pod, container, "runAsNonRoot") and user.value == 0:
        look.fault(user, "a user other than root, as runAsNonRoot is set", "0")


def _security(pod: FieldPath, container: FieldPath, name: str) -> FieldPath:
    own = container["securityContext"][name]
    return pod["securityContext"][name] if own.value is None else own


def cron_job(look: Inspection, pod: FieldPath) -> None:
    """A run that succeeded was admitted, perhaps through an exemption or a webhook's defaults."""
    jobs = look.installed("Job.batch", look.namespace)
    if not any(is_current_run(job, look.root.mapping) and is_true(job, "Complete") for job in jobs):
        _quotas(look, pod)
        _limit_ranges(look, pod)
        _pod_security(look, pod)


def _limit_ranges(look: Inspection, pod: FieldPath) -> None:
    for each in look.installed("LimitRange", look.namespace):
        for limit in (one for one in FieldPath(each).at("spec.limits") if one["type"].text == "Container"):
            for container in (*pod["initContainers"], *pod["containers"]):
                _within(look, container["resources"], limit, f"LimitRange {name_of(each)}")


def _within(look: Inspection, resources: FieldPath, limit: FieldPath, source: str) -> None:
    for side in _EITHER:
        for resource, asked in resources[side].entries():
            most, least = limit["max"][resource], limit["min"][resource]
            # A container with no limit of its own gets the default, which its request must fit under.
            if not resources["limits"][resource]:
                most = limit["default"][resource] or most
            amount = quantity(asked.value) or 0
            if most and amount > (quantity(most.value) or 0):
                look.fault(asked, f"at most {most.text} of {resource}, by {source}", asked.text)
            elif amount < (quantity(least.value) or 0):
                look.fault(asked, f"at least {least.text} of {resource}, by {source}", asked.text)


def _pod_security(look: Inspection, pod: FieldPath) -> None:
    level = None
    # Few accounts may read their own Namespace.
    with suppress(Unreadable):
        namespace = look.world.get("Namespace", None, look.namespace or "", "v1")
        level = labels_of(namespace or {}).get("pod-security.kubernetes.io/enforce")
    because = f"as the namespace enforces the {level} Pod Security Standard"
    for setting in host_access(pod.value) if level in ("baseline", "restricted") else ():
        look.fault(pod, f"no {setting}, {because}", setting)
    if level == "restricted" and pod.at("os.name").text != "windows":
        for container in (*pod["initContainers"], *pod["containers"]):
            if missing := _not_restricted(pod, container):
                look.fault(container["securityContext"], f"{', '.join(missing)}, {because}", "otherwise")


def _not_restricted(pod: FieldPath, container: FieldPath) -> list[str]:
    own, seccomp = container["securityContext"], _security(pod, container, "seccompProfile")["type"].text
    holds = {
        "allowPrivilegeEscalation: false": own["allowPrivilegeEscalation"].value is False,
        "capabilities.drop: [ALL]": "ALL" in own.at("capabilities.drop").texts,
        "runAsNonRoot: true": bool(_security(pod, container, "runAsNonRoot")),
        "seccompProfile.type: RuntimeDefault": seccomp in ("RuntimeDefault", "Localhost"),
    }
    return [setting for setting, is_set in holds.items() if not is_set]


def _quotas(look: Inspection, pod: FieldPath) -> None:
    """A quota on cpu or memory refuses every container that does not state its share."""
    for quota in look.installed("ResourceQuota", look.namespace):
        spec = FieldPath(quota)["spec"]
        if spec["scopes"] or spec["scopeSelector"] or pod["resources"]:
            continue
        for key in (key for key in _COMPUTE if key in spec["hard"].mapping):
            side, _, resource = key.rpartition(".")
            sides = ("limits",) if side == "limits" else _EITHER
            for container in (*pod["initContainers"], *pod["containers"]):
                if not (asks_for(container, resource, sides) or has_default(look, resource, sides)):
                    wanted = f"{sides[0]}.{resource}, which ResourceQuota {name_of(quota)} requires"
                    look.fault(container["resources"], wanted, "none")


def asks_for(holder: FieldPath, resource: str, sides: tuple[str, ...] = _EITHER) -> bool:
    """A limit with no request is also the request."""
    return any(holder["resources"][side][resource].text for side in sides)


def has_default(look: Inspection, resource: str, sides: tuple[str, ...] = _EITHER) -> bool:
    ranges = look.installed("LimitRange", look.namespace)
    limits = (limit for each in ranges for limit in FieldPath(each).at("spec.limits"))
    return any(limit[_DEFAULTS[side]][resource] for limit in limits for side in sides)
