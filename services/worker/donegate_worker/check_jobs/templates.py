"""Builds the spec of the Job for each form of the `job` check."""

from copy import deepcopy

from donegate.core.objects import Obj, dig
from donegate.criteria.job_type import NO_COMMAND, JobCheck, JobWorkload
from donegate.errors import BadInput
from donegate.k8s.fields import pod_spec
from donegate.k8s.quantity import quantity

_FROM_POD = (
    *("serviceAccountName", "automountServiceAccountToken", "imagePullSecrets", "securityContext"),
    *("nodeSelector", "tolerations", "runtimeClassName", "os", "hostUsers"),
    *("dnsPolicy", "dnsConfig", "hostAliases", "hostNetwork", "enableServiceLinks"),
)
_FROM_CONTAINER = ("name", "env", "envFrom", "volumeMounts", "workingDir", "securityContext")
_CAN_RUN_CODE = ("args", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe")
_RESTARTS = ("restartPolicy", "restartPolicyRules")
# These volumes end with the pod. Any other may hold data, as an inline `nfs` or `csi` volume does.
_SCRATCH = frozenset({"emptyDir", "ephemeral"})
_REQUESTS = {"cpu": "50m", "memory": "64Mi"}
# What the restricted Pod Security Standard asks for.
_UNPRIVILEGED = {
    "runAsNonRoot": True,
    "runAsUser": 65534,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def for_command(check: JobCheck) -> Obj:
    container = {
        "name": "check",
        "image": check.image,
        "command": list(check.command),
        "securityContext": _UNPRIVILEGED,
        "resources": {"requests": _REQUESTS, "limits": {"cpu": "500m", "memory": "512Mi"}},
    }
    return _once({}, {"automountServiceAccountToken": False, "containers": [container]})


def for_workload(check: JobCheck, wanted: JobWorkload, workload: Obj) -> Obj:
    """Runs the command alone, with the settings of one of the workload's containers."""
    spec = deepcopy(pod_spec(workload))
    original = next((one for one in spec["containers"] if wanted.container in (None, one["name"])), None)
    if original is None:
        raise BadInput(f"{wanted.kind} {wanted.name} has no container {wanted.container}")
    container = {key: original[key] for key in _FROM_CONTAINER if key in original}
    container |= {"image": check.image, "command": list(check.command), "resources": _small(original)}
    mounts = container.get("volumeMounts", [])
    mounted = {mount["name"] for mount in mounts}
    volumes = {one["name"]: one for one in (*spec.get("volumes", ()), *_first_pods_claims(workload))}
    for mount in mounts:
        if not wanted.writable and _SCRATCH.isdisjoint(volumes[mount["name"]]):
            mount["readOnly"] = True
    pod = {key: spec[key] for key in _FROM_POD if key in spec}
    pod |= {"containers": [container], "volumes": [one for name, one in volumes.items() if name in mounted]}
    if nodes := dig(spec, "affinity", "nodeAffinity"):
        pod["affinity"] = {"nodeAffinity": nodes}
    return _once(_template_of(workload).get("metadata") or {}, pod)


def _first_pods_claims(workload: Obj) -> list[Obj]:
    pod = f"{workload['metadata']['name']}-{dig(workload, 'spec', 'ordinals', 'start', default=0)}"
    names = (one["metadata"]["name"] for one in dig(workload, "spec", "volumeClaimTemplates", default=()))
    return [{"name": name, "persistentVolumeClaim": {"claimName": f"{name}-{pod}"}} for name in names]


def _small(container: Obj) -> Obj:
    """Keeps the limits, which a quota may require, and requests little, so that the pod fits on the node."""
    limits = {
        key: value
        for key, value in dig(container, "resources", "limits", default={}).items()
        if key in _REQUESTS
    }
    asked = limits | dig(container, "resources", "requests", default={})
    requests = {
        key: min(asked[key], small, key=lambda amount: quantity(amount) or 0)
        for key, small in _REQUESTS.items()
        if key in asked
    }
    return {"limits": limits, "requests": requests}


def for_trial(cron_job: Obj) -> Obj:
    return deepcopy(dict(cron_job["spec"]["jobTemplate"]["spec"]))


def for_start(cron_job: Obj) -> list[Obj]:
    """Returns specs that set up every container and run nothing.

    An init container that fails would keep the others from being tried, so each gets a Job of its own.
    Each pod then also asks for no more resources than a real run does.
    """
    template = _template_of(cron_job)
    spec = template["spec"]
    inits = spec.get("initContainers", [])
    sidecars = [one for one in inits if one.get("restartPolicy") == "Always"]
    groups = [[*spec["containers"], *sidecars], *([one] for one in inits if one not in sidecars)]
    pod = {key: value for key, value in spec.items() if key != "initContainers"}
    return [
        _once(template.get("metadata") or {}, pod | {"containers": list(map(_running_nothing, group))})
        for group in groups
    ]


def _running_nothing(container: Obj) -> Obj:
    kept = {key: value for key, value in container.items() if key not in (*_CAN_RUN_CODE, *_RESTARTS)}
    return kept | {"command": [NO_COMMAND]}


def for_hook(hook: Obj) -> Obj:
    if hook["kind"] == "Job":
        return deepcopy(dict(hook["spec"]))
    return _once(hook["metadata"], hook["spec"])


def _template_of(workload: Obj) -> Obj:
    return dict((dig(workload, "spec", "jobTemplate", "spec") or workload["spec"])["template"])


def _once(metadata: Obj, pod: Obj) -> Obj:
    kept = {key: metadata[key] for key in ("labels", "annotations") if metadata.get(key)}
    template = {"metadata": kept, "spec": pod | {"restartPolicy": "Never"}}
    return deepcopy({"backoffLimit": 0, "template": template})
