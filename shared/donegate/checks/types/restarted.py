"""`restarted`: each container started after the last change to the ConfigMaps and Secrets it reads."""

from collections.abc import Collection
from datetime import datetime

from donegate.checks.check_type import CheckType
from donegate.checks.cluster_view import Unreadable, gather
from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, all_of, as_warning, broken, named, ok
from donegate.checks.selection import for_each_object
from donegate.checks.types.healthy import healthy, recorders, workloads
from donegate.checks.types.healthy.revisions import pods_of
from donegate.core.objects import Obj, dig
from donegate.criteria.check_types import Restarted
from donegate.k8s.fields import containers, created, labels, parse_time
from donegate.k8s.references import mounted_in, references_in
from donegate.k8s.reloading import RELOADS
from donegate.k8s.write_times import data_writes, label_writes

# A release changes these on all its objects, whether or not their data changes.
_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version")


def restarted(obj: Obj, context: CheckContext, mounted: Collection[str] = ()) -> CheckResult:
    """`mounted` names the mounted sources to check, as KIND/NAME. Others, such as certificates, rotate."""
    if obj["kind"] not in ("Pod", *workloads.KINDS):
        return CheckResult("unknown", f"{named(obj)} is not a pod or a long-running workload")
    rollout = healthy(obj, context, 0)
    if rollout.state != "ok":
        return rollout
    pods = pods_of(obj, context).current
    results = gather(pods, lambda pod: _has_latest_config(pod, obj, mounted, context))
    return all_of(results, f"{named(obj)} runs its latest settings")


def _has_latest_config(
    pod: Obj, workload: Obj, mounted: Collection[str], context: CheckContext
) -> CheckResult:
    states = {status["name"]: status.get("state") or {} for _, status in containers(pod)}
    references = list(references_in(pod["spec"]))
    mounts = [use for use in mounted_in(pod["spec"]) if f"{use.kind}/{use.name}" in mounted]
    doubts = []
    for use in (*references, *mounts):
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
            is_only_mounted = use not in references
            # A goal knows whose data it changed. `verify` has only the time of the write.
            is_doubtful = (
                is_only_mounted
                and context.goal.recorded.baseline is None
                and created(source) <= started
                and _may_be_relabelled(source, changed, workload)
            )
            found = f"started at {started:%F %T}, before {written}: restart it"
            if is_doubtful:
                found += ", unless the release changed only its version label"
            if is_only_mounted and not context.goal.recorded.written_by_agent:
                found += (
                    f'. If it reloads these files by itself, annotate its workload with {RELOADS}: "true"'
                )
            field = f"spec.containers[{use.read_at_startup_by}]"
            stale = broken(
                "restarted/stale-config", pod, field, "a later start", found, may_be_applied_soon=True
            )
            if not is_doubtful:
                return stale
            doubts.append(as_warning(stale))
    return all_of(doubts, doubts[0].reason) if doubts else ok(pod, "runs its latest settings")


def _may_be_relabelled(source: Obj, changed: datetime, workload: Obj) -> bool:
    """Returns whether the write may have set a new version label, which the workload then got too."""
    return any(
        labels(source).get(label) == labels(workload).get(label)
        and changed in label_writes(source, label)
        and any(time >= changed for time in label_writes(workload, label))
        for label in _VERSION_LABELS
    )


def _changed(source: Obj, key: str | None) -> datetime:
    if not source["metadata"].get("managedFields") and source.get("data"):
        raise Unreadable(f"{named(source)} has no managedFields, so the time of its last change is unknown")
    return max([created(source), *data_writes(source, key)])


CHECK = CheckType[Restarted](
    for_each_object(lambda obj, check, context: restarted(obj, context, check.mounted)),
    baseline=recorders,
    quotes_fields=False,
)
