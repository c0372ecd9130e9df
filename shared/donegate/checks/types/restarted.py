"""`restarted`: a changed ConfigMap or Secret is in effect only in containers that started after it."""

from dataclasses import replace
from datetime import datetime

from donegate.checks.cluster_view import CheckResult, Unreadable, each
from donegate.checks.context import CheckContext
from donegate.checks.results import all_of, broken, named, ok
from donegate.checks.types.healthy import healthy, workloads
from donegate.checks.types.healthy.pods import containers
from donegate.checks.types.healthy.revisions import pods_of
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import created, moment
from donegate.k8s.references import uses
from donegate.k8s.write_times import data_writes


def restarted(obj: Obj, scene: CheckContext) -> CheckResult:
    if obj["kind"] not in ("Pod", *workloads.KINDS):
        return CheckResult("unknown", f"{named(obj)} keeps no pods running")
    rollout = healthy(obj, scene, 0)
    if rollout.state != "ok":
        return rollout
    pods = [obj] if obj["kind"] == "Pod" else pods_of(obj, scene).current
    return all_of(
        each(pods, lambda pod: _reads_the_latest(pod, scene)), f"{named(obj)} runs its latest settings"
    )


def _reads_the_latest(pod: Obj, scene: CheckContext) -> CheckResult:
    states = {status["name"]: status.get("state") or {} for _, status in containers(pod)}
    for use in uses(pod["spec"]):
        source = use.read_once_by and scene.get(use.kind, pod["metadata"].get("namespace"), use.name, "v1")
        if not source:
            continue
        state = states.get(use.read_once_by, {})
        started = moment(dig(state, "running", "startedAt") or dig(state, "terminated", "startedAt"))
        if started < (changed := _changed(source, use.key)):
            written = f"{named(source)} was last written at {changed:%F %T}"
            found = f"started at {started:%F %T}, before {written}: restart it"
            return replace(
                broken(pod, f"spec.containers[{use.read_once_by}]", "a later start", found), may_arrive=True
            )
    return ok(pod, "runs its latest settings")


def _changed(source: Obj, key: str | None) -> datetime:
    if not source["metadata"].get("managedFields") and source.get("data"):
        raise Unreadable(f"{named(source)} has no managedFields, which tell when it changed")
    return max([created(source), *data_writes(source, key)])
