"""`healthy`: the object is working. If no rule can decide, the result is unknown."""

from collections.abc import Callable
from functools import partial

from donegate.checks.check_type import CheckType, Recorders
from donegate.checks.context import Baseline, CheckContext
from donegate.checks.custom_health import custom_health
from donegate.checks.results import CheckResult, broken, named, ok, waiting
from donegate.checks.selection import for_each_object, lookup, target_key
from donegate.checks.types.healthy import cron_jobs, jobs, network, others, storage, workloads
from donegate.checks.types.healthy.pods import longest_crashed_run, pod
from donegate.checks.types.healthy.revisions import pods_of
from donegate.checks.types.healthy.standby import annotated_min_ready
from donegate.checks.types.wired import selects_nothing_harmlessly
from donegate.core.objects import Obj, Ref, dig
from donegate.criteria.check_types import Healthy, ObjectTarget
from donegate.k8s.fields import group
from donegate.settings.checks import HealthRule

# These run pods, so the stability window applies.
_WITH_PODS: dict[tuple[str, str], Callable[[Obj, CheckContext, float | None], CheckResult]] = {
    ("", "Pod"): pod,
    ("", "ReplicationController"): workloads.workload,
    ("apps", "Deployment"): workloads.workload,
    ("apps", "ReplicaSet"): workloads.workload,
    ("apps", "StatefulSet"): workloads.workload,
    ("apps", "DaemonSet"): workloads.workload,
    ("", "Service"): network.service,
}
_WITHOUT_PODS: dict[tuple[str, str], Callable[[Obj, CheckContext], CheckResult]] = {
    ("batch", "Job"): jobs.job,
    ("batch", "CronJob"): cron_jobs.cron_job,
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


# The status of these follows other objects, so it does not show that anything is in progress.
_PASSIVE_KINDS = ("Service", "Ingress", "HorizontalPodAutoscaler", "PodDisruptionBudget", "CronJob")
_SELECTING_KINDS = ("Service", "PodDisruptionBudget")


def healthy(obj: Obj, context: CheckContext, stable_for: float | None = None) -> CheckResult:
    # Other checks wait for health first. After a waived failure they must still do their own work.
    return context.waive(_health(obj, context, stable_for))


def _health(obj: Obj, context: CheckContext, stable_for: float | None) -> CheckResult:
    key, custom_rules = (group(obj), obj["kind"]), context.goal.settings.health_rules
    if rule := custom_rules.get(f"{key[1]}.{key[0]}") or custom_rules.get(key[1]):
        return _by_custom_rule(obj, rule, context)
    if key in _WITH_PODS:
        return _WITH_PODS[key](obj, context, stable_for)
    if key in _WITHOUT_PODS:
        return _WITHOUT_PODS[key](obj, context)
    return custom_health(obj)


def _by_custom_rule(obj: Obj, rule: HealthRule, context: CheckContext) -> CheckResult:
    if isinstance(dig(obj, "status", "observedGeneration"), int) and (stale := workloads.stale_status(obj)):
        return stale
    if rule.broken and context.evaluate(rule.broken, self=obj).answer == "true":
        return broken("healthy/custom-rule", obj, "status", f"not {rule.broken}", f"{rule.broken} is true")
    result = context.evaluate(rule.healthy, self=obj)
    if result.answer == "true":
        return ok(obj, "is healthy by the rule in health_rules")
    if result.answer == "unknown":
        return CheckResult("unknown", f"{named(obj)}: the rule in health_rules {result.detail}")
    found = result.detail or f"{rule.healthy} is false"
    return waiting("healthy/custom-rule", obj, "status", rule.healthy, found)


def _check(obj: Obj, check: Healthy, context: CheckContext) -> CheckResult:
    result = healthy(obj, context, check.stable_for)
    if result.state == "ok":
        return result
    if check.allow_zero and obj["kind"] in _SELECTING_KINDS and selects_nothing_harmlessly(obj, context):
        return ok(obj, "selects no pods, and nothing is known to need any")
    return result


def _record(check: ObjectTarget, context: CheckContext) -> Baseline:
    crashes, min_ready, runs = {}, {}, list[str]()
    for obj in lookup(check, context):
        if (group(obj), obj["kind"]) == ("batch", "CronJob"):
            runs += cron_jobs.known_runs(obj, context)
        if obj["apiVersion"] in ("v1", "apps/v1") and obj["kind"] in ("Pod", *workloads.KINDS):
            pods = pods_of(obj, context)
            if seconds := longest_crashed_run(pods.current + pods.old, context.now):
                crashes[Ref.of(obj).key] = seconds
            if count := annotated_min_ready(obj):
                min_ready[Ref.of(obj).key] = count
    return Baseline(crashes=crashes, min_ready=min_ready, known_runs=tuple(runs))


def recorders(check: ObjectTarget) -> Recorders:
    return {f"crashes of {target_key(check)}": partial(_record, check)}


CHECK = CheckType(
    for_each_object(_check),
    baseline=recorders,
    is_progressing=lambda objects: any(obj["kind"] not in _PASSIVE_KINDS for obj in objects),
    quotes_fields=False,
    proves_job_success=True,
)
