"""Services and Ingresses."""

from contextlib import suppress
from datetime import timedelta

from donegate.checks.cluster_view import CheckResult, NotRecorded, Unreadable, each
from donegate.checks.context import CheckContext
from donegate.checks.results import MAX_FINDINGS, all_of, any_of, broken, named, ok, waiting
from donegate.checks.selection import is_leftover
from donegate.checks.types.healthy.pods import running, window_for
from donegate.checks.types.healthy.workloads import desired, workload, zero_was_asked
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import controller, created, is_true
from donegate.k8s.selectors import format_selector, selects

# A provider that has taken on a load balancer says so with this finalizer, within moments.
_PROVIDER = "service.kubernetes.io/load-balancer-cleanup"
_PROVIDER_REACTS = timedelta(seconds=10)


def service(obj: Obj, scene: CheckContext, stable_for: float | None) -> CheckResult:
    if dig(obj, "spec", "type") == "ExternalName":
        return ok(obj, "is an alias", f"{named(obj)}: the external name was not looked up")
    if not dig(obj, "spec", "selector"):
        backends = ok(obj, "exists", f"{named(obj)} has no selector, so its endpoints are managed elsewhere")
    else:
        backends = _backends(obj, scene, stable_for)
    if backends.state == "ok" and dig(obj, "spec", "type") == "LoadBalancer":
        return all_of([backends, _load_balancer(obj, scene)], backends.reason)
    return backends


def pods_behind(obj: Obj, scene: CheckContext) -> list[Obj]:
    if not dig(obj, "spec", "selector"):
        return []
    pods = scene.find("Pod", obj["metadata"].get("namespace"), {"matchLabels": obj["spec"]["selector"]}, "v1")
    return [
        p for p in pods if not is_leftover(p) and dig(p, "status", "phase") not in ("Succeeded", "Failed")
    ]


def owners_of(pods: list[Obj], scene: CheckContext) -> list[Obj]:
    """The workloads that roll these pods out."""
    owners = {}
    for pod in {controller(pod).get("uid"): pod for pod in pods}.values():
        owner, above = None, controller(pod)
        while above.get("apiVersion") == "apps/v1":
            owner = scene.get(above["kind"], pod["metadata"].get("namespace"), above["name"], "apps/v1")
            above = controller(owner) if owner else {}
        if owner:
            owners[named(owner)] = owner
    return list(owners.values())


def _backends(obj: Obj, scene: CheckContext, stable_for: float | None) -> CheckResult:
    pods = pods_behind(obj, scene)
    if not pods:
        return _without_pods(obj, scene)
    window = window_for(obj, pods, scene, stable_for)
    candidates = [pod for pod in pods if is_true(pod, "Ready")] or pods[:MAX_FINDINGS]
    best = any_of(each(candidates, lambda pod: running(pod, scene, window)))
    if best.state != "ok":
        return best
    with suppress(NotRecorded):
        selector = {"matchLabels": {"kubernetes.io/service-name": obj["metadata"]["name"]}}
        slices = scene.find(
            "EndpointSlice", obj["metadata"].get("namespace"), selector, "discovery.k8s.io/v1"
        )
        usable = (s for s in slices if s.get("ports") or not dig(obj, "spec", "ports"))
        if not any(dig(e, "conditions", "ready") for s in usable for e in s.get("endpoints") or ()):
            unpublished = broken(
                obj, "spec.ports", "a ready endpoint", "its pods are ready, but on none of its ports"
            )
            is_portless = any(s.get("endpoints") and not s.get("ports") for s in slices)
            return (
                unpublished if is_portless else waiting(obj, "endpoints", "a ready endpoint", "none is ready")
            )
    return ok(obj, "has ready endpoints")


def _without_pods(obj: Obj, scene: CheckContext) -> CheckResult:
    selector = {"matchLabels": obj["spec"]["selector"]}
    for kind in ("Deployment", "StatefulSet", "DaemonSet"):
        with suppress(Unreadable):
            for owner in scene.find(kind, obj["metadata"].get("namespace"), None, "apps/v1"):
                if selects(selector, dig(owner, "spec", "template", "metadata", "labels")):
                    if desired(owner) == 0 and zero_was_asked(owner, scene):
                        return ok(obj, f"has no endpoints, as {named(owner)} is meant to have no pods")
                    if (state := workload(owner, scene, 0)).state != "ok":
                        return state
    found = f"no pod has the labels {format_selector(selector)}"
    nothing = broken(obj, "spec.selector", "a ready pod", found)
    return CheckResult("broken", nothing.reason, nothing.findings, may_arrive=True)


def _load_balancer(obj: Obj, scene: CheckContext) -> CheckResult:
    if dig(obj, "status", "loadBalancer", "ingress"):
        return ok(obj, "has an address")
    unmet = (obj, "status.loadBalancer", "an address", "its load balancer has no address yet")
    if _PROVIDER in obj["metadata"].get("finalizers", ()) or dig(obj, "spec", "loadBalancerClass"):
        return waiting(*unmet)
    if scene.now < (deadline := created(obj) + _PROVIDER_REACTS):
        return waiting(*unmet, deadline)
    return ok(obj, "exists", f"{named(obj)} has no outside address: no load balancer provider took it on")


def ingress(obj: Obj, scene: CheckContext) -> CheckResult:
    if dig(obj, "status", "loadBalancer", "ingress"):
        return ok(obj, "has an address")
    classes = [
        found["metadata"]["name"] for found in scene.find("IngressClass", None, None, "networking.k8s.io/v1")
    ]
    if not classes:
        return ok(obj, "exists", f"{named(obj)} has no address: the cluster has no ingress controller")
    if (name := dig(obj, "spec", "ingressClassName")) and name not in classes:
        return broken(obj, "spec.ingressClassName", " or ".join(classes), f"IngressClass {name} is not found")
    return waiting(obj, "status.loadBalancer", "an address", "no ingress controller has given it an address")
