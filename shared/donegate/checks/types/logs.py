"""`logs`: the current pods' logs are as expected. They are read only after the rollout has finished."""

from donegate.checks.check_type import CelCompiler, CheckType
from donegate.checks.cluster_view import gather
from donegate.checks.context import CheckContext
from donegate.checks.probes import LogProbe, LogSearch
from donegate.checks.results import CheckResult, all_of, broken, named, ok, waiting
from donegate.checks.selection import for_each_object
from donegate.checks.types.healthy import healthy, workloads
from donegate.checks.types.healthy.jobs import pods_of_job
from donegate.checks.types.healthy.network import owners_of
from donegate.checks.types.healthy.revisions import pods_of
from donegate.core.objects import MASK, Obj, dig
from donegate.criteria.check_types import LogsCheck
from donegate.k8s.fields import containers, group


def logs(obj: Obj, check: LogsCheck, context: CheckContext) -> CheckResult:
    if obj["kind"] not in ("Pod", "Job", *workloads.KINDS) or group(obj) not in ("", "apps", "batch"):
        return CheckResult("unknown", f"{named(obj)} has no log: name a workload, a Job or pods")
    owners = owners_of([obj], context) if obj["kind"] == "Pod" else []
    # With `lacks`, the pod must first run for the stability window, so that the line can appear.
    window = None if check.lacks else 0
    rollout = all_of([healthy(found, context, window) for found in owners or [obj]])
    if rollout.state != "ok":
        return rollout
    pods = _pods(obj, context)
    if not pods:
        return broken("logs/no-pods", obj, "log", "a pod to read", "it has no pods", may_be_applied_soon=True)
    results = gather(pods, lambda pod: _read(pod, check, context))
    return all_of(results, f"the log of {named(obj)} is as expected")


def _pods(obj: Obj, context: CheckContext) -> list[Obj]:
    if obj["kind"] == "Job":
        return [pod for pod in pods_of_job(obj, context) if dig(pod, "status", "phase") == "Succeeded"]
    return pods_of(obj, context).current


def _read(pod: Obj, check: LogsCheck, context: CheckContext) -> CheckResult:
    statuses = dig(pod, "status", "containerStatuses", default=[])
    if check.container:
        statuses = [status for _, status in containers(pod) if status["name"] == check.container]
    if not statuses:
        name = check.container or "a container"
        return broken("logs/container", pod, "spec.containers", name, "container not found")
    searches = gather(statuses, lambda status: _search(pod, status, check, context))
    seen = {what: line for search in searches for what, line in search.seen.items()}
    if "lacks" in seen:
        report = waiting if check.since else broken
        found = f"its log has {seen['lacks']!r}"
        return report("logs/unwanted-text", pod, "log", f"no {check.lacks!r}", found)
    maybe_hidden = {what for search in searches for what in search.maybe_hidden} - seen.keys()
    for what, wanted in (("contains", check.contains), ("pattern", check.pattern)):
        if wanted and what not in seen:
            unmet = broken if dig(pod, "status", "phase") == "Succeeded" else waiting
            outside = " outside its masked values" if what in maybe_hidden else ""
            found = f"its log lacks {wanted!r}{outside}, and ends with {searches[0].last_lines!r}"
            return unmet("logs/missing-text", pod, "log", wanted, found)
    if "lacks" in maybe_hidden:
        reason = f"{named(pod)}: this text could be inside a masked credential in its log"
        return CheckResult("unknown", f"{reason}. To check that no credential is logged, write lacks: {MASK}")
    return ok(pod, "logged as expected")


def _search(pod: Obj, status: Obj, check: LogsCheck, context: CheckContext) -> LogSearch:
    metadata = pod["metadata"]
    run = f"{metadata.get('uid')}/{status.get('restartCount')}/{dig(pod, 'status', 'phase')}"
    wanted = (check.contains, check.pattern, check.lacks, check.since)
    return context.ask(LogProbe(metadata["namespace"], metadata["name"], status["name"], run, *wanted))


def _validate(check: LogsCheck, cel: CelCompiler) -> dict[str, str]:
    error = check.pattern and cel.pattern_error(check.pattern)
    return {"pattern": f"not an RE2 expression: {error}"} if error else {}


CHECK = CheckType(for_each_object(logs), _validate, quotes_fields=False, reads_job_pods=True)
