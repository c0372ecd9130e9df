"""Checks the references of HorizontalPodAutoscalers, VerticalPodAutoscalers and PodDisruptionBudgets."""

from collections.abc import Iterator

from donegate.checks.pod_sources import indexed, pod_of, serving_containers
from donegate.checks.scan import Scan, name_of, only
from donegate.checks.types.wired.admission import asks_for, has_default
from donegate.checks.types.wired.selection import SelectedPods
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import selects

_UNSCALABLE = ("DaemonSet", "Job", "CronJob", "Pod", "Service")


def autoscaler(scan: Scan) -> None:
    reference = scan.spec["scaleTargetRef"]
    kind = reference["kind"]
    if kind.text in _UNSCALABLE and "." not in reference["apiVersion"].text:
        scan.report("wired/scale-target", kind, "a kind that can be scaled", kind.text)
        return
    target = _require_target(scan, reference)
    if target is None:
        return
    if pod := pod_of(target):
        for at, resource, container in _utilizations(scan.spec):
            _requests(scan, at, resource, container, pod["spec"], f"{target['kind']} {name_of(target)}")
    for metric in scan.spec["metrics"]:
        if metric.at("object.describedObject.apiVersion"):
            _require_target(scan, metric.at("object.describedObject"))
    _duplicates(scan, reference)
    conditions = scan.root.at("status.conditions")
    if not any((item["type"].text, item["status"].text) == ("ScalingActive", "True") for item in conditions):
        scan.notes.append(f"{scan.ref} has no metrics yet; without a metrics server it will not scale")


def vertical_autoscaler(scan: Scan) -> None:
    _require_target(scan, scan.spec["targetRef"])


def _require_target(scan: Scan, reference: FieldPath) -> Obj | None:
    group = reference["apiVersion"].text.rpartition("/")[0]
    if not group and reference["kind"].text in ("Deployment", "StatefulSet", "ReplicaSet"):
        version = reference["apiVersion"]
        scan.report("wired/scale-target", version, "apps/v1", version.text or "none")
        return None
    return scan.require(reference["name"], f"{reference['kind'].text}.{group}".rstrip("."))


def _utilizations(spec: FieldPath) -> Iterator[tuple[FieldPath, str | None, str]]:
    """Yields each metric's field, the resource whose request it needs, and its container, if any."""
    if not spec["metrics"]:
        yield spec["targetCPUUtilizationPercentage"] or spec["metrics"], "cpu", ""
    for metric in spec["metrics"]:
        if source := metric["resource"] or metric["containerResource"]:
            relative = source.at("target.averageUtilization") and not source.at("target.averageValue")
            yield source, source["name"].text if relative else None, source["container"].text


def _requests(scan: Scan, at: FieldPath, resource: str | None, name: str, pod: FieldPath, title: str) -> None:
    containers = {item["name"].text: item for item in serving_containers(pod)}
    if name and name not in containers:
        scan.report("wired/hpa-container", at["container"], f"container {name} in {title}", only(containers))
    elif resource and (name or not asks_for(pod, resource)):
        measured = [name] if name else list(containers)
        lacking = [key for key in measured if not asks_for(containers[key], resource)]
        if lacking and not has_default(scan, resource):
            wanted = f"resources.requests.{resource} in {title}, to compute utilization"
            found = f"no {resource} request in container {', '.join(lacking)}"
            scan.report("wired/hpa-requests", at, wanted, found)


def _duplicates(scan: Scan, reference: FieldPath) -> None:
    """Detects several HorizontalPodAutoscalers for one target. The controller then acts on none."""
    autoscalers = indexed(scan.installed("HorizontalPodAutoscaler.autoscaling", scan.namespace), _target)
    others = [name_of(item) for item in autoscalers.get(_target(scan.root.mapping)[0], [])]
    duplicates = ", ".join([name for name in others if name != scan.ref.name][:3])
    if duplicates:
        scan.report("wired/hpa-duplicate", reference, "one autoscaler for this target", f"also {duplicates}")


def _target(scaler: Obj) -> list[tuple[str, str]]:
    return [(dig(scaler, "spec", "scaleTargetRef", "kind"), dig(scaler, "spec", "scaleTargetRef", "name"))]


def disruption_budget(scan: Scan) -> None:
    selector = scan.spec["selector"]
    if selector.value is None:
        scan.report("wired/pdb-selector", selector, "a selector", "none, so it protects no pod")
    pods = SelectedPods(scan, selector.mapping)
    with scan.warning_unless(pods.was_meant_for_a_workload):
        if not selector or not pods.require(selector):
            return
    pod = next(iter(pods))
    for other in scan.installed("PodDisruptionBudget.policy", scan.namespace):
        theirs = dig(other, "spec", "selector")
        if name_of(other) != scan.ref.name and theirs is not None and selects(theirs, pod.labels):
            wanted = f"one PodDisruptionBudget for {pod.title}, or its pods cannot be evicted"
            scan.report("wired/pdb-duplicate", selector, wanted, f"also {name_of(other)}")
