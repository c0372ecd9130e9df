"""The health of Services and Ingresses."""

from contextlib import suppress
from datetime import timedelta

from donegate.checks.cluster_view import NoSuchKind, NotRecorded, Unreadable, gather
from donegate.checks.context import CheckContext
from donegate.checks.results import MAX_FINDINGS, CheckResult, all_of, any_of, broken, named, ok, waiting
from donegate.checks.scan import name_of
from donegate.checks.selection import is_obsolete
from donegate.checks.types.healthy.pods import running, window_for
from donegate.checks.types.healthy.workloads import desired, workload
from donegate.checks.zero_replicas import zero_is_allowed
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import controller, created, is_true
from donegate.k8s.selectors import format_selector, selects

# A cloud provider adds this finalizer within seconds of accepting a LoadBalancer Service.
_PROVIDER = "service.kubernetes.io/load-balancer-cleanup"
_PROVIDER_REACTS = timedelta(seconds=10)
_GKE_CLASSES = ("gce", "gce-internal")


def service(obj: Obj, context: CheckContext, stable_for: float | None) -> CheckResult:
    if dig(obj, "spec", "type") == "ExternalName":
        return ok(obj, "is an ExternalName", f"{named(obj)}: the external name was not looked up")
    if dig(obj, "spec", "selector"):
        backends = _backends(obj, context, stable_for)
    else:
        backends = ok(obj, "exists", f"{named(obj)} has no selector, so its endpoints are managed elsewhere")
    if backends.state == "ok" and dig(obj, "spec", "type") == "LoadBalancer":
        return all_of([backends, _load_balancer(obj, context)], backends.reason)
    return backends


def pods_behind(obj: Obj, context: CheckContext) -> list[Obj]:
    if not dig(obj, "spec", "selector"):
        return []
    selector = {"matchLabels": obj["spec"]["selector"]}
    pods = context.find("Pod", obj["metadata"].get("namespace"), selector, "v1")
    running_pods = (pod for pod in pods if dig(pod, "status", "phase") not in ("Succeeded", "Failed"))
    return [pod for pod in running_pods if not is_obsolete(pod)]


def owners_of(pods: list[Obj], context: CheckContext) -> list[Obj]:
    """Returns the top-level workloads that own these pods."""
    owners = {}
    for pod in {controller(pod).get("uid"): pod for pod in pods}.values():
        owner, above = None, controller(pod)
        while above.get("apiVersion") == "apps/v1":
            owner = context.get(above["kind"], pod["metadata"].get("namespace"), above["name"], "apps/v1")
            above = controller(owner) if owner else {}
        if owner:
            owners[named(owner)] = owner
    return list(owners.values())


def _backends(obj: Obj, context: CheckContext, stable_for: float | None) -> CheckResult:
    pods = pods_behind(obj, context)
    if not pods:
        return _without_pods(obj, context)
    window = window_for(obj, pods, context, stable_for)
    candidates = [pod for pod in pods if is_true(pod, "Ready")] or pods[:MAX_FINDINGS]
    best = any_of(gather(candidates, lambda pod: running(pod, context, window)))
    if best.state != "ok":
        return best
    with suppress(NotRecorded):
        selector = {"matchLabels": {"kubernetes.io/service-name": obj["metadata"]["name"]}}
        namespace = obj["metadata"].get("namespace")
        slices = context.find("EndpointSlice", namespace, selector, "discovery.k8s.io/v1")
        usable = (s for s in slices if s.get("ports") or not dig(obj, "spec", "ports"))
        if not any(dig(e, "conditions", "ready") for s in usable for e in s.get("endpoints") or ()):
            if any(s.get("endpoints") and not s.get("ports") for s in slices):
                found = "its pods are ready, but have none of its target ports"
                return broken("healthy/endpoints", obj, "spec.ports", "a ready endpoint", found)
            return waiting("healthy/endpoints", obj, "endpoints", "a ready endpoint", "no endpoint is ready")
    return ok(obj, "has ready endpoints")


def _without_pods(obj: Obj, context: CheckContext) -> CheckResult:
    selector = {"matchLabels": obj["spec"]["selector"]}
    for kind in ("Deployment", "StatefulSet", "DaemonSet"):
        with suppress(Unreadable):
            for owner in context.find(kind, obj["metadata"].get("namespace"), None, "apps/v1"):
                if selects(selector, dig(owner, "spec", "template", "metadata", "labels")):
                    if desired(owner) == 0 and zero_is_allowed(owner, context):
                        return ok(obj, f"has no endpoints, as {named(owner)} is meant to have no pods")
                    result = workload(owner, context, 0)
                    if result.state != "ok":
                        return result
    found = f"no pod has the labels {format_selector(selector)}"
    return broken(
        "healthy/service-selector", obj, "spec.selector", "a ready pod", found, may_be_applied_soon=True
    )


def _load_balancer(obj: Obj, context: CheckContext) -> CheckResult:
    if dig(obj, "status", "loadBalancer", "ingress"):
        return ok(obj, "has an address")
    unmet = ("healthy/load-balancer", obj, "status.loadBalancer", "an address", "no external address yet")
    if _PROVIDER in obj["metadata"].get("finalizers", ()) or dig(obj, "spec", "loadBalancerClass"):
        return waiting(*unmet)
    deadline = created(obj) + _PROVIDER_REACTS
    if context.now < deadline:
        return waiting(*unmet, deadline)
    return ok(obj, "exists", f"{named(obj)} has no external address: no load balancer provider handles it")


def ingress(obj: Obj, context: CheckContext) -> CheckResult:
    if dig(obj, "status", "loadBalancer", "ingress"):
        return ok(obj, "has an address")
    no_address = waiting(
        "healthy/ingress-address", obj, "status.loadBalancer", "an address", "no address yet"
    )
    if _is_for_gke(obj, context):
        return no_address
    classes = [name_of(found) for found in context.find("IngressClass", None, None, "networking.k8s.io/v1")]
    if not classes:
        return ok(obj, "exists", f"{named(obj)} has no address: the cluster has no ingress controller")
    name = dig(obj, "spec", "ingressClassName")
    if name and name not in classes:
        found = f"IngressClass {name} not found"
        return broken("healthy/ingress-class", obj, "spec.ingressClassName", " or ".join(classes), found)
    return no_address


def _is_for_gke(obj: Obj, context: CheckContext) -> bool:
    """Returns whether GKE's controller handles the Ingress. It has no IngressClass, but has its own CRDs."""
    annotated = dig(obj, "metadata", "annotations", "kubernetes.io/ingress.class")
    if annotated not in _GKE_CLASSES and (annotated or dig(obj, "spec", "ingressClassName")):
        return False
    if any(name.startswith("networking.gke.io/") for name in obj["metadata"].get("finalizers", ())):
        return True
    with suppress(NoSuchKind, Unreadable):
        return bool(context.kind("backendconfigs.cloud.google.com"))
    return False
