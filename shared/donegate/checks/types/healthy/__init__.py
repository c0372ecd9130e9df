"""`healthy`: the object is really working. What no rule can tell is unknown."""

from collections.abc import Callable

from donegate.checks.cluster_view import CheckResult
from donegate.checks.context import CheckContext
from donegate.checks.custom_health import custom_health
from donegate.checks.results import broken, named, ok, waiting
from donegate.checks.types.healthy import jobs, network, others, storage, workloads
from donegate.checks.types.healthy.pods import pod
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import group
from donegate.settings.checks import HealthRule

# These run pods, so the stability window applies.
_RUNNERS: dict[tuple[str, str], Callable[[Obj, CheckContext, float | None], CheckResult]] = {
    ("", "Pod"): pod,
    ("", "ReplicationController"): workloads.workload,
    ("apps", "Deployment"): workloads.workload,
    ("apps", "ReplicaSet"): workloads.workload,
    ("apps", "StatefulSet"): workloads.workload,
    ("apps", "DaemonSet"): workloads.workload,
    ("", "Service"): network.service,
}
_RULES: dict[tuple[str, str], Callable[[Obj, CheckContext], CheckResult]] = {
    ("batch", "Job"): jobs.job,
    ("batch", "CronJob"): jobs.cron_job,
    ("", "PersistentVolumeClaim"): storage.claim,
    ("", "PersistentVolume"): storage.volume,
    ("networking.k8s.io", "Ingress"): network.ingress,
    ("autoscaling", "HorizontalPodAutoscaler"): others.autoscaler,
    ("policy", "PodDisruptionBudget"): others.disruption_budget,
    ("", "Namespace"): others.namespace,
    ("", "ResourceQuota"): others.quota,
    ("", "Node"): others.by_condition("Ready"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"): others.by_condition("Established"),
    ("apiregistration.k8s.io", "APIService"): others.by_condition("Available"),
    ("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"): others.admission_policy,
}


def healthy(obj: Obj, scene: CheckContext, stable_for: float | None = None) -> CheckResult:
    key, own_rules = (group(obj), obj["kind"]), scene.goal.settings.health_rules
    if own := own_rules.get(f"{key[1]}.{key[0]}") or own_rules.get(key[1]):
        return _by_own_rule(obj, own, scene)
    if key in _RUNNERS:
        return _RUNNERS[key](obj, scene, stable_for)
    if key in _RULES:
        return _RULES[key](obj, scene)
    return custom_health(obj, scene.now)


def _by_own_rule(obj: Obj, rule: HealthRule, scene: CheckContext) -> CheckResult:
    if isinstance(dig(obj, "status", "observedGeneration"), int) and (stale := workloads.stale_status(obj)):
        return stale
    if rule.broken and scene.evaluate(rule.broken, self=obj).answer == "true":
        return broken(obj, "status", f"not {rule.broken}", f"{rule.broken} is true")
    truth = scene.evaluate(rule.healthy, self=obj)
    if truth.answer == "true":
        return ok(obj, "is healthy by your rule")
    if truth.answer == "unknown":
        return CheckResult("unknown", f"{named(obj)}: your health rule {truth.detail}")
    return waiting(obj, "status", rule.healthy, truth.detail or f"{rule.healthy} is false")
