"""The health of the other built-in kinds that have a status."""

from collections.abc import Callable

from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, broken, ok, waiting, warning
from donegate.checks.types.healthy.workloads import stale_status
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import condition, is_true, reason_text

_RESOURCE_METRICS = ("v1beta1.metrics.k8s.io",)
_CUSTOM_METRICS = ("v1beta1.custom.metrics.k8s.io", "v1beta2.custom.metrics.k8s.io")
_METRICS_APIS = {
    "FailedGetResourceMetric": _RESOURCE_METRICS,
    "FailedGetContainerResourceMetric": _RESOURCE_METRICS,
    "FailedGetPodsMetric": _CUSTOM_METRICS,
    "FailedGetObjectMetric": _CUSTOM_METRICS,
    "FailedGetExternalMetric": ("v1beta1.external.metrics.k8s.io",),
}


def by_condition(name: str) -> Callable[[Obj, CheckContext], CheckResult]:
    def rule(obj: Obj, context: CheckContext) -> CheckResult:
        if is_true(obj, name):
            return ok(obj, f"is {name.lower()}")
        found = f"not {name.lower()}: {reason_text(condition(obj, name)) or 'nothing is reported yet'}"
        return waiting("healthy/condition", obj, f"status.conditions[{name}]", "True", found)

    return rule


def autoscaler(obj: Obj, context: CheckContext) -> CheckResult:
    namespace = obj["metadata"].get("namespace")
    if obj["apiVersion"] == "autoscaling/v1":
        # This version has no conditions.
        obj = context.get(obj["kind"], namespace, obj["metadata"]["name"], "autoscaling/v2") or obj
    target = dig(obj, "spec", "scaleTargetRef")
    if not context.get(target["kind"], namespace, target["name"], target.get("apiVersion")):
        name = f"{target['kind']} {target['name']}"
        return broken("healthy/hpa-target", obj, "spec.scaleTargetRef", name, f"{name} not found")
    able, active = condition(obj, "AbleToScale"), condition(obj, "ScalingActive")
    if able.get("status") == "False":
        # The controller retries every 15 s, so the target may exist by now.
        return waiting(
            "healthy/hpa-scaling", obj, "status.conditions[AbleToScale]", "True", reason_text(able)
        )
    if active.get("status") == "True" or active.get("reason") == "ScalingDisabled":
        return ok(obj, "is scaling")
    apis = _METRICS_APIS.get(active.get("reason", ""))
    if apis and not any(context.get("APIService", None, api, "apiregistration.k8s.io/v1") for api in apis):
        lack = f"the cluster has no metrics server for {apis[0].partition('.')[2]}"
        return warning(
            "healthy/hpa-metrics", obj, "spec.metrics", "a metrics server", f"cannot scale: {lack}"
        )
    found = reason_text(active) or "its controller has not processed it yet"
    return waiting("healthy/hpa-scaling", obj, "status.conditions[ScalingActive]", "True", found)


def disruption_budget(obj: Obj, context: CheckContext) -> CheckResult:
    if stale := stale_status(obj):
        return stale
    allowed = condition(obj, "DisruptionAllowed")
    if allowed.get("reason") == "SyncFailed":
        return waiting("healthy/pdb-status", obj, "status.conditions", "computed", reason_text(allowed))
    has, needs = obj["status"].get("currentHealthy", 0), obj["status"].get("desiredHealthy", 0)
    if has < needs:
        return waiting("healthy/pdb-status", obj, "status.currentHealthy", str(needs), f"{has} healthy pods")
    return ok(obj, "is met")


def namespace(obj: Obj, context: CheckContext) -> CheckResult:
    phase = dig(obj, "status", "phase", default="without a phase")
    if phase == "Active":
        return ok(obj, "is active")
    return broken("healthy/phase", obj, "status.phase", "Active", phase)


def quota(obj: Obj, context: CheckContext) -> CheckResult:
    if dig(obj, "status", "hard") == dig(obj, "spec", "hard"):
        return ok(obj, "is enforced")
    return waiting("healthy/quota-status", obj, "status.hard", "as spec.hard", "not enforced yet")


def admission_policy(obj: Obj, context: CheckContext) -> CheckResult:
    if stale := stale_status(obj):
        return stale
    for flaw in dig(obj, "status", "typeChecking", "expressionWarnings", default=()):
        return broken("healthy/policy-type-check", obj, flaw["fieldRef"], "well typed", flaw["warning"])
    return ok(obj, "is type-checked")
