"""Finds what would reject a template's pods. It stands in where no pod can be started, as in `verify`."""

from contextlib import suppress

from donegate.checks.cluster_view import Unreadable
from donegate.checks.scan import Scan, name_of
from donegate.k8s.field_path import FieldPath
from donegate.k8s.fields import is_current_run, is_true
from donegate.k8s.host_access import host_access
from donegate.k8s.quantity import quantity

_COMPUTE = ("cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory")
_EITHER = ("requests", "limits")
_DEFAULTS = {"requests": "defaultRequest", "limits": "default"}


def non_root(scan: Scan, pod: FieldPath, container: FieldPath) -> None:
    user = _security(pod, container, "runAsUser")
    if _security(pod, container, "runAsNonRoot") and user.value == 0:
        scan.report("wired/run-as-non-root", user, "a user other than root, because of runAsNonRoot", "0")


def _security(pod: FieldPath, container: FieldPath, name: str) -> FieldPath:
    own = container["securityContext"][name]
    return pod["securityContext"][name] if own.value is None else own


def cron_job(scan: Scan, pod: FieldPath) -> None:
    """Checks admission unless a run has succeeded, which shows that an exemption or a webhook applies."""
    if scan.is_start_tried:
        return
    jobs = scan.installed("Job.batch", scan.namespace)
    if not any(is_current_run(job, scan.root.mapping) and is_true(job, "Complete") for job in jobs):
        _quotas(scan, pod)
        _limit_ranges(scan, pod)
        _pod_security(scan, pod)


def _limit_ranges(scan: Scan, pod: FieldPath) -> None:
    for item in scan.installed("LimitRange", scan.namespace):
        for limit in (one for one in FieldPath(item).at("spec.limits") if one["type"].text == "Container"):
            for container in (*pod["initContainers"], *pod["containers"]):
                _within(scan, container["resources"], limit, f"LimitRange {name_of(item)}")


def _within(scan: Scan, resources: FieldPath, limit: FieldPath, source: str) -> None:
    rule = "wired/limit-range"
    for side in _EITHER:
        for resource, asked in resources[side].entries():
            most, least = limit["max"][resource], limit["min"][resource]
            # A container with no limit of its own gets the default, which its request must fit under.
            if not resources["limits"][resource]:
                most = limit["default"][resource] or most
            amount = quantity(asked.value) or 0
            if most and amount > (quantity(most.value) or 0):
                scan.report(rule, asked, f"at most {most.text} of {resource} ({source})", asked.text)
            elif amount < (quantity(least.value) or 0):
                scan.report(rule, asked, f"at least {least.text} of {resource} ({source})", asked.text)


def _pod_security(scan: Scan, pod: FieldPath) -> None:
    level = None
    # Few users may read their own Namespace.
    with suppress(Unreadable):
        level = scan.namespace_labels().get("pod-security.kubernetes.io/enforce")
    because = f"because the namespace enforces the {level} Pod Security Standard"
    for setting in host_access(pod.value) if level in ("baseline", "restricted") else ():
        scan.report("wired/pod-security", pod, f"no {setting}, {because}", setting)
    if level == "restricted" and pod.at("os.name").text != "windows":
        for container in (*pod["initContainers"], *pod["containers"]):
            if missing := _not_restricted(pod, container):
                wanted = f"{', '.join(missing)}, {because}"
                scan.report("wired/pod-security", container["securityContext"], wanted, "other settings")


def _not_restricted(pod: FieldPath, container: FieldPath) -> list[str]:
    own, seccomp = container["securityContext"], _security(pod, container, "seccompProfile")["type"].text
    holds = {
        "allowPrivilegeEscalation: false": own["allowPrivilegeEscalation"].value is False,
        "capabilities.drop: [ALL]": "ALL" in own.at("capabilities.drop").texts,
        "runAsNonRoot: true": bool(_security(pod, container, "runAsNonRoot")),
        "seccompProfile.type: RuntimeDefault": seccomp in ("RuntimeDefault", "Localhost"),
    }
    return [setting for setting, is_set in holds.items() if not is_set]


def _quotas(scan: Scan, pod: FieldPath) -> None:
    """Checks that each container sets the requests and limits that a ResourceQuota requires."""
    for quota in scan.installed("ResourceQuota", scan.namespace):
        spec = FieldPath(quota)["spec"]
        if spec["scopes"] or spec["scopeSelector"] or pod["resources"]:
            continue
        for key in (key for key in _COMPUTE if key in spec["hard"].mapping):
            side, _, resource = key.rpartition(".")
            sides = ("limits",) if side == "limits" else _EITHER
            for container in (*pod["initContainers"], *pod["containers"]):
                if not (asks_for(container, resource, sides) or has_default(scan, resource, sides)):
                    wanted = f"{sides[0]}.{resource}, which ResourceQuota {name_of(quota)} requires"
                    scan.report("wired/resource-quota", container["resources"], wanted, "none")


def asks_for(holder: FieldPath, resource: str, sides: tuple[str, ...] = _EITHER) -> bool:
    """Returns whether the resource is requested. A limit without a request also sets the request."""
    return any(holder["resources"][side][resource].text for side in sides)


def has_default(scan: Scan, resource: str, sides: tuple[str, ...] = _EITHER) -> bool:
    ranges = scan.installed("LimitRange", scan.namespace)
    limits = (limit for item in ranges for limit in FieldPath(item).at("spec.limits"))
    return any(limit[_DEFAULTS[side]][resource] for limit in limits for side in sides)
