"""`restarted`: each container started after the last change to the ConfigMaps and Secrets it reads."""

from collections.abc import Collection
from datetime import datetime

from donegate.checks.check_type import CheckType
from donegate.checks.cluster_view import Unreadable, gather
from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, all_of, broken, named, ok
from donegate.checks.selection import for_each_object
from donegate.checks.types.healthy import healthy, recorders, workloads
from donegate.checks.types.healthy.revisions import pods_of
from donegate.core.objects import Obj, dig
from donegate.criteria.check_types import Restarted
from donegate.k8s.fields import containers, created, parse_time
from donegate.k8s.references import mounted_in, references_in
from donegate.k8s.reloading import RELOADS
from donegate.k8s.write_times import data_writes


def restarted(obj: Obj, context: CheckContext, mounted: Collection[str] = ()) -> CheckResult:
    """`mounted` names the mounted sources to check, as KIND/NAME. Others, such as certificates, rotate."""
    if obj["kind"] not in ("Pod", *workloads.KINDS):
        return CheckResult("unknown", f"{named(obj)} is not a pod or a long-running workload")
    rollout = healthy(obj, context, 0)
    if rollout.state != "ok":
        return rollout
    results = gather(pods_of(obj, context).current, lambda pod: _has_latest_config(pod, mounted, context))
    return all_of(results, f"{named(obj)} runs its latest settings")


def _has_latest_config(pod: Obj, mounted: Collection[str], context: CheckContext) -> CheckResult:
    states = {status["name"]: status.get("state") or {} for _, status in containers(pod)}
    mounts = [use for use in mounted_in(pod["spec"]) if f"{use.kind}/{use.name}" in mounted]
    for use in (*references_in(pod["spec"]), *mounts):
        source = use.read_at_startup_by and context.get(
            use.kind, pod["metadata"].get("namespace"), use.name, "v1"
        )
        if not source:
            continue
        state = states.get(use.read_at_startup_by, {})
        started = parse_time(dig(state, "running", "startedAt") or dig(state, "terminated", "startedAt"))
        changed = _changed(source, use.key)
        if started < changed:
            written = f"{named(source)} was last written at {changed:%F %T}"
            found = f"started at {started:%F %T}, before {written}: restart it"
            if use in mounts and not context.goal.recorded.written_by_agent:
                found += (
                    f'. If it reloads these files by itself, annotate its workload with {RELOADS}: "true"'
                )
            field = f"spec.containers[{use.read_at_startup_by}]"
            return broken(
                "restarted/stale-config", pod, field, "a later start", found, may_be_applied_soon=True
            )
    return ok(pod, "runs its latest settings")


def _changed(source: Obj, key: str | None) -> datetime:
    if not source["metadata"].get("managedFields") and source.get("data"):
        raise Unreadable(f"{named(source)} has no managedFields, so the time of its last change is unknown")
    return max([created(source), *data_writes(source, key)])


CHECK = CheckType[Restarted](
    for_each_object(lambda obj, check, context: restarted(obj, context, check.mounted)),
    baseline=recorders,
    quotes_fields=False,
)
