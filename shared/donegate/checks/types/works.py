"""`works`: collects the evidence for whatever an agent changed, which nobody knows at approval."""

from functools import partial

from donegate.checks.check_type import CheckType
from donegate.checks.cluster_view import Unreadable, gather
from donegate.checks.context import Baseline, CheckContext
from donegate.checks.pod_sources import PodSource
from donegate.checks.results import CheckResult, all_of, warning
from donegate.checks.scan import name_of
from donegate.checks.types import errors, requests
from donegate.checks.types.dependencies import dependencies
from donegate.checks.types.healthy import healthy
from donegate.checks.types.wired.selection import serves
from donegate.checks.workload_list import running_workloads, runs_once
from donegate.core.objects import Obj, Ref
from donegate.criteria.check_types import ObjectTarget, Works
from donegate.k8s.fields import pod_spec
from donegate.k8s.references import references_in

# Bounds the requests and log reads at approval. Later objects have no baseline, so all their flaws count.
_MOST_RECORDED = 50
_STEPS = {"errors": errors.errors, "dependencies": dependencies, "requests": requests.exercise}


def works(check: Works, context: CheckContext) -> CheckResult:
    if context.goal.recorded.baseline is None:
        raise Unreadable("this check looks at what a goal wrote, so it needs a goal")
    results = gather(check.namespaces, lambda namespace: _in_namespace(namespace, context))
    return all_of(results, "nothing that the work changed was seen to fail")


def _in_namespace(namespace: str, context: CheckContext) -> CheckResult:
    written = {ref.key for ref in context.goal.recorded.written if ref.namespace == namespace}
    if not written:
        return CheckResult("ok", "")
    workloads = running_workloads(context, namespace)
    services = context.find("Service", namespace, None, "v1")
    policies = context.find("NetworkPolicy", namespace, None, "networking.k8s.io/v1")
    changed = [obj for obj in workloads if not written.isdisjoint(_keys_of(obj))]
    pods = [PodSource.of(obj).labels for obj in changed]
    gates = [obj for obj in (*services, *policies) if Ref.of(obj).key in written]
    in_front = [one for one in services if one in gates or any(serves(one, labels) for labels in pods)]
    steps = [
        *(("errors", obj) for obj in changed),
        *(("dependencies", obj) for obj in (*changed, *gates) if not runs_once(obj)),
        *(("requests", obj) for obj in in_front),
    ]
    # Supplied objects have criteria of their own.
    own = {(c.type, c.kind, c.namespace, c.name) for c in context.goal.checks if isinstance(c, ObjectTarget)}
    steps = [(step, obj) for step, obj in steps if (step, obj["kind"], namespace, name_of(obj)) not in own]
    results = gather(
        steps, lambda item: _still_unhealthy(item[1], context) or _STEPS[item[0]](item[1], context)
    )
    return all_of(results)


def _keys_of(workload: Obj) -> list[str]:
    """Returns the keys of the workload, and of the ConfigMaps, Secrets and claims that it uses."""
    ref = Ref.of(workload)
    return [
        ref.key,
        *(f"/{use.kind}/{ref.namespace}/{use.name}" for use in references_in(pod_spec(workload))),
    ]


def _still_unhealthy(obj: Obj, context: CheckContext) -> CheckResult | None:
    """Returns a warning for what did not run before either. If it must run now, a criterion says so."""
    baseline = context.goal.recorded.baseline
    if not baseline or Ref.of(obj).key not in baseline.unhealthy:
        return None
    health = healthy(obj, context, 0)
    if health.state in ("ok", "unknown"):
        return None
    found = f"was not healthy at approval, and still is not: {health.reason}"
    return warning("works/still-unhealthy", obj, "status", "healthy", found)


def _record(namespace: str, context: CheckContext) -> Baseline:
    workloads = running_workloads(context, namespace)
    services = context.find("Service", namespace, None, "v1")
    objects = [*workloads, *services]
    states = gather(objects, lambda obj: healthy(obj, context, 0).state)
    unhealthy = tuple(Ref.of(obj).key for obj, state in zip(objects, states, strict=True) if state != "ok")
    recorders = [partial(requests.record, one, context) for one in services[:_MOST_RECORDED]]
    recorders.append(partial(errors.record, workloads[:_MOST_RECORDED], context))
    return Baseline.merged([Baseline(unhealthy=unhealthy), *gather(recorders, lambda record: record())])


CHECK = CheckType[Works](
    works, baseline=lambda check: {f"evidence in {n}": partial(_record, n) for n in check.namespaces}
)
