"""The remaining built-in kinds that have a status."""

from collections.abc import Callable

from donegate.checks.cluster_view import CheckResult
from donegate.checks.context import CheckContext
from donegate.checks.results import broken, named, ok, waiting
from donegate.checks.types.healthy.workloads import stale_status
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import condition, explained, is_true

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
    def rule(obj: Obj, scene: CheckContext) -> CheckResult:
        if is_true(obj, name):
            return ok(obj, f"is {name.lower()}")
        found = f"not {name.lower()}: {explained(condition(obj, name)) or 'nothing is reported yet'}"
        return waiting(obj, f"status.conditions[{name}]", "True", found)

    return rule


def autoscaler(obj: Obj, scene: CheckContext) -> CheckResult:
    if obj["apiVersion"] == "autoscaling/v1":
        # This version has no conditions.
        metadata = obj["metadata"]
        obj = scene.get(obj["kind"], metadata.get("namespace"), metadata["name"], "autoscaling/v2") or obj
    target = dig(obj, "spec", "scaleTargetRef")
    if not scene.get(
        target["kind"], obj["metadata"].get("namespace"), target["name"], target.get("apiVersion")
    ):
        name = f"{target['kind']} {target['name']}"
        return broken(obj, "spec.scaleTargetRef", name, f"its target, {name}, is not found")
    able, active = condition(obj, "AbleToScale"), condition(obj, "ScalingActive")
    if able.get("status") == "False":
        # It tries again every fifteen seconds, so this may be about a target that has since arrived.
        return waiting(obj, "status.conditions[AbleToScale]", "True", explained(able))
    if active.get("status") == "True" or active.get("reason") == "ScalingDisabled":
        return ok(obj, "is scaling")
    apis = _METRICS_APIS.get(active.get("reason", ""))
    if apis and not any(scene.get("APIService", None, api, "apiregistration.k8s.io/v1") for api in apis):
        lack = f"the cluster has no metrics server for {apis[0].partition('.')[2]}"
        return ok(obj, "found its target", f"{named(obj)} cannot scale: {lack}")
    found = explained(active) or "its controller has not looked at it yet"
    return waiting(obj, "status.conditions[ScalingActive]", "True", found)


def disruption_budget(obj: Obj, scene: CheckContext) -> CheckResult:
    if stale := stale_status(obj):
        return stale
    if condition(obj, "DisruptionAllowed").get("reason") == "SyncFailed":
        return waiting(obj, "status.conditions", "computed", explained(condition(obj, "DisruptionAllowed")))
    has, needs = obj["status"].get("currentHealthy", 0), obj["status"].get("desiredHealthy", 0)
    if has < needs:
        return waiting(obj, "status.currentHealthy", str(needs), f"{has} healthy pods, of {needs} required")
    return ok(obj, "is met")


def namespace(obj: Obj, scene: CheckContext) -> CheckResult:
    phase = dig(obj, "status", "phase", default="without a phase")
    return ok(obj, "is active") if phase == "Active" else broken(obj, "status.phase", "Active", phase)


def quota(obj: Obj, scene: CheckContext) -> CheckResult:
    if dig(obj, "status", "hard") == dig(obj, "spec", "hard"):
        return ok(obj, "is enforced")
    return waiting(obj, "status.hard", "as spec.hard", "its limits are not enforced yet")


def admission_policy(obj: Obj, scene: CheckContext) -> CheckResult:
    for warning in dig(obj, "status", "typeChecking", "expressionWarnings", default=()):
        return stale_status(obj) or broken(obj, warning["fieldRef"], "well typed", warning["warning"])
    return stale_status(obj) or ok(obj, "is type-checked")
