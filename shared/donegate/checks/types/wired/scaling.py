"""Autoscalers and disruption budgets."""

from collections.abc import Iterator

from donegate.checks.inspection import Inspection, name_of, only
from donegate.checks.pod_sources import indexed, pod_of, serving_containers
from donegate.checks.types.wired.admission import asks_for, has_default
from donegate.checks.types.wired.selection import SelectedPods
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import selects

_UNSCALABLE = ("DaemonSet", "Job", "CronJob", "Pod", "Service")


def autoscaler(look: Inspection) -> None:
    reference = look.spec["scaleTargetRef"]
    if reference["kind"].text in _UNSCALABLE and "." not in reference["apiVersion"].text:
        look.fault(reference["kind"], "a kind that can be scaled", f"that a {reference['kind'].text} cannot")
        return
    if (target := _need(look, reference)) is None:
        return
    if pod := pod_of(target):
        for at, resource, container in _utilizations(look.spec):
            _requests(look, at, resource, container, pod["spec"], f"{target['kind']} {name_of(target)}")
    for metric in look.spec["metrics"]:
        if metric.at("object.describedObject.apiVersion"):
            _need(look, metric.at("object.describedObject"))
    _rivals(look, reference)
    conditions = look.root.at("status.conditions")
    if not any((each["type"].text, each["status"].text) == ("ScalingActive", "True") for each in conditions):
        look.notes.append(f"{look.ref} has no metrics yet; without a metrics server it will not scale")


def vertical_autoscaler(look: Inspection) -> None:
    _need(look, look.spec["targetRef"])


def _need(look: Inspection, reference: FieldPath) -> Obj | None:
    group = reference["apiVersion"].text.rpartition("/")[0]
    if not group and reference["kind"].text in ("Deployment", "StatefulSet", "ReplicaSet"):
        look.fault(reference["apiVersion"], "apps/v1", reference["apiVersion"].text or "none")
        return None
    return look.need(reference["name"], f"{reference['kind'].text}.{group}".rstrip("."))


def _utilizations(spec: FieldPath) -> Iterator[tuple[FieldPath, str | None, str]]:
    """Each metric's field, the resource whose request it divides by, if any, and its one container."""
    if not spec["metrics"]:
        yield spec["targetCPUUtilizationPercentage"] or spec["metrics"], "cpu", ""
    for metric in spec["metrics"]:
        if source := metric["resource"] or metric["containerResource"]:
            relative = source.at("target.averageUtilization") and not source.at("target.averageValue")
            yield source, source["name"].text if relative else None, source["container"].text


def _requests(
    look: Inspection, at: FieldPath, resource: str | None, name: str, pod: FieldPath, title: str
) -> None:
    containers = {each["name"].text: each for each in serving_containers(pod)}
    if name and name not in containers:
        look.fault(at["container"], f"a container {name} in {title}", only(containers))
    elif resource and (name or not asks_for(pod, resource)):
        lacking = [
            key for key, each in containers.items() if name in ("", key) and not asks_for(each, resource)
        ]
        if lacking and not has_default(look, resource):
            wanted = f"resources.requests.{resource} in {title}, to compute utilization"
            look.fault(at, wanted, f"no {resource} request in container {', '.join(lacking)}")


def _rivals(look: Inspection, reference: FieldPath) -> None:
    """The controller refuses to act for any of several autoscalers on one target."""
    autoscalers = indexed(look.installed("HorizontalPodAutoscaler.autoscaling", look.namespace), _target)
    others = [name_of(each) for each in autoscalers.get(_target(look.root.mapping)[0], [])]
    if rivals := [name for name in others if name != look.ref.name]:
        look.fault(reference, "to be its target's only autoscaler", f"also {', '.join(rivals[:3])}")


def _target(scaler: Obj) -> list[tuple[str, str]]:
    return [(dig(scaler, "spec", "scaleTargetRef", "kind"), dig(scaler, "spec", "scaleTargetRef", "name"))]


def disruption_budget(look: Inspection) -> None:
    selector = look.spec["selector"]
    if selector.value is None:
        look.fault(selector, "a selector ({} for every pod)", "none, so it protects no pod")
    elif selector and (pods := SelectedPods(look, selector.mapping)).require(selector):
        pod = next(iter(pods))
        for other in look.installed("PodDisruptionBudget.policy", look.namespace):
            theirs = dig(other, "spec", "selector")
            if name_of(other) != look.ref.name and theirs is not None and selects(theirs, pod.labels):
                wanted = f"to be the only budget of {pod.title}, or its pods can never be evicted"
                look.fault(selector, wanted, f"also {name_of(other)}")
