"""`logs`: what the current pods wrote. It counts only once their rollout has finished."""

from dataclasses import replace

from donegate.checks.cluster_view import CheckResult, each
from donegate.checks.context import CheckContext
from donegate.checks.probes import LogProbe, LogSearch
from donegate.checks.results import all_of, broken, named, ok, waiting
from donegate.checks.types.healthy import healthy, workloads
from donegate.checks.types.healthy.jobs import pods_of_job
from donegate.checks.types.healthy.network import owners_of
from donegate.checks.types.healthy.revisions import pods_of
from donegate.core.objects import MASK, Obj, dig
from donegate.criteria.check_types import LogsCheck
from donegate.k8s.fields import group


def logs(obj: Obj, check: LogsCheck, scene: CheckContext) -> CheckResult:
    if obj["kind"] not in ("Pod", "Job", *workloads.KINDS) or group(obj) not in ("", "apps", "batch"):
        return CheckResult("unknown", f"{named(obj)} has no log: name a workload, a Job or pods")
    owners = owners_of([obj], scene) if obj["kind"] == "Pod" else []
    # A line that must not appear needs the stability window to have had its chance.
    window = None if check.lacks else 0
    rollout = all_of([healthy(found, scene, window) for found in owners or [obj]], "")
    if rollout.state != "ok":
        return rollout
    pods = _pods(obj, scene)
    if not pods:
        return replace(broken(obj, "log", "a pod to read", "it has no pods"), may_arrive=True)
    return all_of(each(pods, lambda pod: _read(pod, check, scene)), f"the log of {named(obj)} is as expected")


def _pods(obj: Obj, scene: CheckContext) -> list[Obj]:
    if obj["kind"] == "Job":
        return [pod for pod in pods_of_job(obj, scene) if dig(pod, "status", "phase") == "Succeeded"]
    return [obj] if obj["kind"] == "Pod" else pods_of(obj, scene).current


def _read(pod: Obj, check: LogsCheck, scene: CheckContext) -> CheckResult:
    statuses = dig(pod, "status", "containerStatuses", default=[])
    if check.container:
        everything = statuses + dig(pod, "status", "initContainerStatuses", default=[])
        statuses = [status for status in everything if status["name"] == check.container]
    if not statuses:
        return broken(pod, "spec.containers", check.container or "a container", "it has no such container")
    searches = each(statuses, lambda status: _search(pod, status, check, scene))
    seen = {what: line for search in searches for what, line in search.seen.items()}
    if "lacks" in seen:
        unwanted = waiting if check.since else broken
        return unwanted(pod, "log", f"no {check.lacks!r}", f"its log has {seen['lacks']!r}")
    maybe_hidden = {what for search in searches for what in search.maybe_hidden} - seen.keys()
    for what, wanted in (("contains", check.contains), ("pattern", check.pattern)):
        if wanted and what not in seen:
            unmet = broken if dig(pod, "status", "phase") == "Succeeded" else waiting
            outside = " outside its masked values" if what in maybe_hidden else ""
            found = f"its log lacks {wanted!r}{outside}, and ends with {searches[0].last_lines!r}"
            return unmet(pod, "log", wanted, found)
    if "lacks" in maybe_hidden:
        reason = (
            f"{named(pod)}: its log has masked credentials, which are not searched and could hold this text"
        )
        return CheckResult("unknown", f"{reason}. To ask that no credential is logged, write lacks: {MASK}")
    return ok(pod, "logged as expected")


def _search(pod: Obj, status: Obj, check: LogsCheck, scene: CheckContext) -> LogSearch:
    metadata = pod["metadata"]
    run = f"{metadata.get('uid')}/{status.get('restartCount')}/{dig(pod, 'status', 'phase')}"
    wanted = (check.contains, check.pattern, check.lacks, check.since)
    return scene.ask(LogProbe(metadata["namespace"], metadata["name"], status["name"], run, *wanted))
