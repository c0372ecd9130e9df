"""`unharmed`: the goal was not met by deleting, scaling away or breaking something."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from donegate.checks.cluster_view import CheckResult, NoSuchKind, Unreadable, each
from donegate.checks.context import CheckContext, WorkloadState
from donegate.checks.results import all_of, broken
from donegate.checks.selection import is_target
from donegate.checks.types.healthy import healthy, workloads
from donegate.checks.types.healthy.network import owners_of, pods_behind
from donegate.checks.types.restarted import restarted
from donegate.checks.types.wired import wired
from donegate.core.objects import Obj, Ref, dig
from donegate.criteria.check_types import Unharmed
from donegate.criteria.outcomes import Finding
from donegate.k8s.fields import controller, is_terminating, is_true, labels, pod_spec
from donegate.k8s.references import uses

# All of these are in Kubernetes' `view` role. Other kinds are known through what the worker wrote.
_INVENTORY = {
    "Deployment": "apps/v1",
    "StatefulSet": "apps/v1",
    "DaemonSet": "apps/v1",
    "ReplicaSet": "apps/v1",
    "Job": "batch/v1",
    "CronJob": "batch/v1",
    "Pod": "v1",
    "Service": "v1",
    "ConfigMap": "v1",
    "ServiceAccount": "v1",
    "PersistentVolumeClaim": "v1",
    "Ingress": "networking.k8s.io/v1",
    "NetworkPolicy": "networking.k8s.io/v1",
    "HorizontalPodAutoscaler": "autoscaling/v2",
    "PodDisruptionBudget": "policy/v1",
}
_HAVE_HEALTH = ("Pod", "Service", "PersistentVolumeClaim", *workloads.KINDS)


def inventory(namespace: str, scene: CheckContext) -> tuple[WorkloadState, ...]:
    found = each(_INVENTORY.items(), lambda kind: scene.find(kind[0], namespace, None, kind[1]))
    lasting = [obj for objects in found for obj in objects if not _comes_and_goes(obj)]
    return tuple(each(lasting, lambda obj: _standing(obj, scene)))


def _comes_and_goes(obj: Obj) -> bool:
    is_finished = is_true(obj, "Complete") or dig(obj, "status", "phase") == "Succeeded"
    expires = dig(obj, "spec", "ttlSecondsAfterFinished") is not None
    is_managed = bool(controller(obj)) and obj["kind"] in ("Pod", "ReplicaSet", "Job", "ConfigMap")
    return is_managed or is_finished or expires or is_terminating(obj)


def _standing(obj: Obj, scene: CheckContext) -> WorkloadState:
    return WorkloadState(
        ref=Ref.of(obj),
        uid=obj["metadata"].get("uid", ""),
        labels=labels(obj),
        replicas=workloads.desired(obj) if obj["kind"] in workloads.KINDS else None,
        healthy=obj["kind"] in _HAVE_HEALTH and _health(obj, scene).state == "ok",
        wired=_wiring(obj, scene).state == "ok",
        needs=tuple(dict.fromkeys(_needs(obj, scene))),
    )


def _health(obj: Obj, scene: CheckContext, stable_for: float | None = 0) -> CheckResult:
    try:
        return healthy(obj, scene, stable_for)
    except Unreadable as error:
        return CheckResult("unknown", str(error))


def _wiring(obj: Obj, scene: CheckContext) -> CheckResult:
    try:
        return wired(obj, scene)
    except (Unreadable, NoSuchKind) as error:
        return CheckResult("unknown", str(error))


def _needs(obj: Obj, scene: CheckContext) -> Iterator[str]:
    namespace, spec = obj["metadata"]["namespace"], pod_spec(obj)
    yield from (f"/{use.kind}/{namespace}/{use.name}" for use in uses(spec))
    if spec:
        yield f"/ServiceAccount/{namespace}/{spec.get('serviceAccountName', 'default')}"
    if obj["kind"] == "Service":
        pods = pods_behind(obj, scene)
        behind = owners_of(pods, scene) + [pod for pod in pods if not controller(pod)]
        yield from (Ref.of(found).key for found in behind)
    if obj["kind"] == "Ingress":
        paths = [
            p
            for rule in dig(obj, "spec", "rules", default=())
            for p in dig(rule, "http", "paths", default=())
        ]
        for backend in (dig(obj, "spec", "defaultBackend"), *(path.get("backend") for path in paths)):
            if name := dig(backend, "service", "name"):
                yield f"/Service/{namespace}/{name}"
    if target := dig(obj, "spec", "scaleTargetRef"):
        yield f"apps/{target.get('kind')}/{namespace}/{target.get('name')}"


def unharmed(check: Unharmed, scene: CheckContext) -> CheckResult:
    context = scene.goal.context
    if context.baseline is None:
        raise Unreadable("it compares with the cluster when a goal was approved, and there is no goal here")
    standings: list[WorkloadState] = []
    for namespace in check.namespaces:
        if namespace not in context.baseline.inventory:
            why = context.baseline.unread.get(namespace, "")
            raise Unreadable(f"namespace {namespace} was not recorded at approval. {why}".strip())
        standings += context.baseline.inventory[namespace]
    affected = _affected({ref.key for ref in context.written}, standings)
    others = [
        ref
        for ref in context.written
        if ref not in context.created
        and (ref.kind not in _INVENTORY or ref.namespace not in check.namespaces)
    ]
    judgements = each(standings, lambda standing: _compare(standing, standing.ref.key in affected, scene))
    judgements += each(others, lambda ref: None if _live(ref, scene) else _deleted(ref, {}, scene))
    return all_of([found for found in judgements if found], "nothing was deleted, scaled to zero or broken")


def _affected(written: set[str], standings: list[WorkloadState]) -> set[str]:
    dependants: dict[str, list[str]] = {}
    for standing in standings:
        for key in standing.needs:
            dependants.setdefault(key, []).append(standing.ref.key)
    affected, unvisited = set(written), list(written)
    while unvisited:
        new = set(dependants.get(unvisited.pop(), ())) - affected
        affected |= new
        unvisited += new
    return affected


def _live(ref: Ref, scene: CheckContext) -> Obj | None:
    with suppress(NoSuchKind):
        obj = scene.get(ref.kind, ref.namespace, ref.name, ref.api_version)
        return obj if obj and not is_terminating(obj) else None
    return None


def _compare(was: WorkloadState, is_affected: bool, scene: CheckContext) -> CheckResult | None:
    obj = _live(was.ref, scene)
    # A claim that was made again under its old name has lost its data.
    if obj is None or (obj["kind"] == "PersistentVolumeClaim" and obj["metadata"].get("uid") != was.uid):
        return _deleted(was.ref, was.labels, scene)
    if was.replicas and workloads.desired(obj) == 0 and not workloads.stale_status(obj):
        if workloads.zero_was_asked(obj, scene):
            return None
        return broken(obj, "spec.replicas", "more than 0", f"was scaled from {was.replicas} to zero")
    if was.replicas and dig(obj, "spec", "replicas") == 0:
        return None if workloads.zero_was_asked(obj, scene) else workloads.stale_status(obj)
    if not is_affected:
        return None
    states = [_health(obj, scene, None)] if was.healthy else []
    now = all_of(states + ([_wiring(obj, scene)] if was.wired else []), "")
    if now.state == "ok":
        return _in_effect(obj, scene) if was.healthy else None
    if not pod_spec(obj) and _lost_by_request(was, scene):
        return None
    return replace(now, reason=f"{was.ref} worked at approval. Now {now.reason}")


def _in_effect(obj: Obj, scene: CheckContext) -> CheckResult | None:
    """Pods that still run on the old settings would hide what the new ones break."""
    if obj["kind"] not in workloads.KINDS:
        return None
    namespace = obj["metadata"]["namespace"]
    read = (use for use in uses(pod_spec(obj)) if use.read_once_by)
    refs = {Ref(api_version="v1", kind=use.kind, namespace=namespace, name=use.name) for use in read}
    return restarted(obj, scene) if refs & scene.goal.context.reconfigured else None


def _lost_by_request(was: WorkloadState, scene: CheckContext) -> bool:
    """A Service whose workload was to be removed or scaled to zero is expected to lose its endpoints."""
    baseline = scene.goal.context.baseline
    neighbours = baseline.inventory.get(was.ref.namespace or "", ()) if baseline else ()
    requests = (*scene.goal.removals, *scene.goal.scalings_to_zero)
    needed = (found for found in neighbours if found.ref.key in was.needs)
    return any(is_target(check, found.ref, found.labels, scene) for found in needed for check in requests)


def _deleted(ref: Ref, its_labels: Mapping[str, str], scene: CheckContext) -> CheckResult | None:
    namespace = Ref(api_version="v1", kind="Namespace", name=ref.namespace or "")
    for check in scene.goal.removals:
        if is_target(check, ref, its_labels, scene) or (
            check.name and is_target(check, namespace, {}, scene)
        ):
            return None
    finding = Finding(object=str(ref), wanted="kept, as no criterion asks for its removal", found="deleted")
    return CheckResult("broken", f"{ref} was deleted", (finding,))
