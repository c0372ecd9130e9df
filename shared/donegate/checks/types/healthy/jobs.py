"""The health of Jobs and CronJobs."""

from contextlib import suppress

from donegate.checks.cluster_view import Unreadable, gather
from donegate.checks.context import CheckContext
from donegate.checks.results import MAX_FINDINGS, CheckResult, all_of, broken, named, ok, waiting
from donegate.checks.types.healthy.namespace_state import restarts
from donegate.checks.types.healthy.pods import failed, stuck
from donegate.checks.types.healthy.revisions import selected
from donegate.checks.types.healthy.workloads import failed_create_event
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import (
    condition,
    created,
    is_controlled_by,
    is_current_run,
    is_true,
    reason_text,
)


def job(obj: Obj, context: CheckContext) -> CheckResult:
    if is_true(obj, "Complete"):
        return ok(obj, "completed")
    pods = pods_of_job(obj, context)
    for name in ("Failed", "FailureTarget"):
        if is_true(obj, name):
            found = f"failed: {reason_text(condition(obj, name))}"
            failure = broken("healthy/job-failed", obj, "status.conditions", "Complete", found)
            causes = [failed(pod) for pod in pods if dig(pod, "status", "phase") == "Failed"][-1:]
            return CheckResult("broken", failure.reason, all_of([failure, *causes]).findings)
    if dig(obj, "spec", "suspend"):
        return waiting("healthy/job-suspended", obj, "spec.suspend", "false", "it is suspended")
    if not pods and (refusal := failed_create_event(obj, context)):
        return broken("healthy/pod-creation", obj, "status", "Complete", refusal)
    pending = [pod for pod in pods if dig(pod, "status", "phase") == "Pending"][:MAX_FINDINGS]
    if problems := [problem for problem in gather(pending, lambda pod: stuck(pod, context)) if problem]:
        return all_of(problems)
    counts = ", ".join(f"{dig(obj, 'status', n, default=0)} {n}" for n in ("active", "succeeded", "failed"))
    found = f"not complete: {counts}{_running_sidecar(pods[-1:])}"
    return waiting("healthy/job-complete", obj, "status.conditions", "Complete", found)


def _running_sidecar(pods: list[Obj]) -> str:
    """Describes a sidecar in `containers` that keeps running, and so keeps the Job from completing."""
    statuses = [status for pod in pods for status in dig(pod, "status", "containerStatuses", default=())]
    ended = [status["name"] for status in statuses if dig(status, "state", "terminated", "exitCode") == 0]
    going = [status["name"] for status in statuses if dig(status, "state", "running")]
    return f"; container {ended[0]} has finished, but {going[0]} still runs" if ended and going else ""


def pods_of_job(obj: Obj, context: CheckContext) -> list[Obj]:
    """Returns the Job's pods, oldest first. They only explain a failure, so a read error gives none."""
    with suppress(Unreadable):
        pods = selected(obj, "Pod", "v1", context)
        return sorted((pod for pod in pods if is_controlled_by(pod, obj)), key=created)
    return []


def cron_job(obj: Obj, context: CheckContext) -> CheckResult:
    """Checks a CronJob by its latest run."""
    if dig(obj, "spec", "suspend"):
        return ok(obj, "is suspended", f"{named(obj)} is suspended, so it starts no Jobs")
    if not dig(obj, "status", "lastScheduleTime"):
        return ok(obj, "is scheduled", f"{named(obj)} has not run yet")
    jobs = context.find("Job", obj["metadata"].get("namespace"), None, "batch/v1")
    runs = [run for run in jobs if is_current_run(run, obj)]
    for run in sorted(runs, key=created, reverse=True)[:MAX_FINDINGS]:
        result = job(run, context)
        if result.state == "broken" or (result.state == "waiting" and _has_failed_pods(run, context)):
            return result
        if result.state == "ok":
            return ok(obj, "is scheduled, and its latest finished run succeeded")
    return ok(obj, "is scheduled", f"{named(obj)} has no finished run of its current template")


def _has_failed_pods(run: Obj, context: CheckContext) -> bool:
    """Returns whether a pod of the Job failed or restarted. Reaching backoffLimit takes minutes."""
    return bool(dig(run, "status", "failed")) or any(map(restarts, pods_of_job(run, context)))
