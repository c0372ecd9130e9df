"""Jobs and CronJobs."""

from contextlib import suppress

from donegate.checks.cluster_view import CheckResult, Unreadable, each
from donegate.checks.context import CheckContext
from donegate.checks.results import MAX_FINDINGS, all_of, broken, named, ok, waiting
from donegate.checks.types.healthy.namespace_state import restarts
from donegate.checks.types.healthy.pods import failed, stuck
from donegate.checks.types.healthy.revisions import selected
from donegate.checks.types.healthy.workloads import refused_creation
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import condition, created, explained, is_controlled_by, is_current_run, is_true


def job(obj: Obj, scene: CheckContext) -> CheckResult:
    if is_true(obj, "Complete"):
        return ok(obj, "completed")
    pods = pods_of_job(obj, scene)
    for name in ("Failed", "FailureTarget"):
        if is_true(obj, name):
            verdict = broken(
                obj, "status.conditions", "Complete", f"failed: {explained(condition(obj, name))}"
            )
            causes = [failed(pod) for pod in pods if dig(pod, "status", "phase") == "Failed"][-1:]
            return CheckResult("broken", verdict.reason, all_of([verdict, *causes], "").findings)
    if dig(obj, "spec", "suspend"):
        return waiting(obj, "spec.suspend", "false", "it is suspended")
    if not pods and (refusal := refused_creation(obj, scene)):
        return broken(obj, "status", "Complete", refusal)
    pending = [pod for pod in pods if dig(pod, "status", "phase") == "Pending"][:MAX_FINDINGS]
    if troubles := [trouble for trouble in each(pending, lambda pod: stuck(pod, scene)) if trouble]:
        return all_of(troubles, "")
    counts = ", ".join(f"{dig(obj, 'status', n, default=0)} {n}" for n in ("active", "succeeded", "failed"))
    return waiting(obj, "status.conditions", "Complete", f"not complete: {counts}{_lingering(pods[-1:])}")


def _lingering(pods: list[Obj]) -> str:
    """An ordinary container beside the Job's own never ends, so neither does the Job."""
    statuses = [status for pod in pods for status in dig(pod, "status", "containerStatuses", default=())]
    ended = [status["name"] for status in statuses if dig(status, "state", "terminated", "exitCode") == 0]
    going = [status["name"] for status in statuses if dig(status, "state", "running")]
    return f"; container {ended[0]} has finished, but {going[0]} still runs" if ended and going else ""


def pods_of_job(obj: Obj, scene: CheckContext) -> list[Obj]:
    """Oldest first. A Job's own status decides, so pods that cannot be read only cost the cause."""
    with suppress(Unreadable):
        return sorted(
            (pod for pod in selected(obj, "Pod", "v1", scene) if is_controlled_by(pod, obj)), key=created
        )
    return []


def cron_job(obj: Obj, scene: CheckContext) -> CheckResult:
    """Judged by its latest run."""
    if dig(obj, "spec", "suspend"):
        return ok(obj, "is suspended", f"{named(obj)} is suspended, so it starts no Jobs")
    if not dig(obj, "status", "lastScheduleTime"):
        return ok(obj, "is scheduled", f"{named(obj)} has not run yet")
    jobs = scene.find("Job", obj["metadata"].get("namespace"), None, "batch/v1")
    runs = [run for run in jobs if is_current_run(run, obj)]
    for run in sorted(runs, key=created, reverse=True)[:MAX_FINDINGS]:
        judgement = job(run, scene)
        if judgement.state == "broken" or (judgement.state == "waiting" and _has_stumbled(run, scene)):
            return judgement
        if judgement.state == "ok":
            return ok(obj, "is scheduled, and its latest finished run succeeded")
    return ok(obj, "is scheduled", f"{named(obj)} has no finished run of its present template")


def _has_stumbled(run: Obj, scene: CheckContext) -> bool:
    """A run that keeps failing takes minutes to use up its retries."""
    return bool(dig(run, "status", "failed")) or any(map(restarts, pods_of_job(run, scene)))
