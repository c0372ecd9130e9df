"""The health of a Job, with the container that made it fail."""

from contextlib import suppress
from dataclasses import replace

from donegate.checks.cluster_view import Unreadable, gather
from donegate.checks.context import CheckContext
from donegate.checks.probes import LastLinesProbe
from donegate.checks.results import MAX_FINDINGS, CheckResult, all_of, broken, ok, shorten, waiting
from donegate.checks.types.healthy.pods import failed, stuck
from donegate.checks.types.healthy.revisions import selected
from donegate.checks.types.healthy.workloads import failed_create_event
from donegate.core.objects import Obj, dig
from donegate.core.text import counted
from donegate.criteria.outcomes import Finding
from donegate.k8s.fields import (
    condition,
    containers,
    containers_by_blame,
    created,
    is_controlled_by,
    is_true,
    reason_text,
)


def job(obj: Obj, context: CheckContext) -> CheckResult:
    if is_true(obj, "Complete"):
        return ok(obj, "completed")
    pods = pods_of_job(obj, context)
    cause = _last_failure(obj, pods, context)
    for name in ("Failed", "FailureTarget"):
        if is_true(obj, name):
            found = f"failed: {reason_text(condition(obj, name))}"
            return _because(broken("healthy/job-failed", obj, "status.conditions", "Complete", found), cause)
    if dig(obj, "spec", "suspend"):
        return waiting("healthy/job-suspended", obj, "spec.suspend", "false", "it is suspended")
    if not pods and (refusal := failed_create_event(obj, context)):
        return broken("healthy/pod-creation", obj, "status", "Complete", refusal)
    pending = [pod for pod in pods if dig(pod, "status", "phase") == "Pending"][:MAX_FINDINGS]
    if problems := [problem for problem in gather(pending, lambda pod: stuck(pod, context)) if problem]:
        return all_of(problems)
    counts = ", ".join(f"{dig(obj, 'status', n, default=0)} {n}" for n in ("active", "succeeded", "failed"))
    if restarts := _restarts(pods):
        counts += f", {counted(restarts, 'restart')}"
    found = f"not complete: {counts}{_running_sidecar(pods[-1:])}"
    return _because(waiting("healthy/job-complete", obj, "status.conditions", "Complete", found), cause)


def is_failing(obj: Obj, context: CheckContext) -> bool:
    """Returns whether an unfinished Job is stuck or retrying. Reaching backoffLimit takes minutes."""
    result = job(obj, context)
    has_other_cause = any(finding.rule != "healthy/job-complete" for finding in result.findings)
    return result.state != "ok" and (has_other_cause or bool(dig(obj, "status", "failed")))


def _because(result: CheckResult, cause: Finding | None) -> CheckResult:
    if cause is None:
        return result
    [own] = result.findings
    own = own.model_copy(update={"found": f"{own.found}; {cause.found}"})
    return replace(result, reason=f"{result.reason}; {cause.found}", findings=(own, cause))


def _restarts(pods: list[Obj]) -> int:
    return sum(status.get("restartCount", 0) for pod in pods for _, status in containers(pod))


def _last_failure(obj: Obj, pods: list[Obj], context: CheckContext) -> Finding | None:
    """Returns the latest failure of a pod. It is remembered, because the pod may be deleted with its log."""
    remembered, uid = context.goal.job_failures, obj["metadata"].get("uid", "")
    pod = next((pod for pod in reversed(pods) if _has_failed(pod)), None)
    if pod is None:
        return remembered.get(uid)
    finding = failed(pod).findings[0]
    earlier = remembered.get(uid)
    cause = earlier.cause if earlier and earlier.object == finding.object else ""
    # Stored before the log is read too, as that read interrupts this run.
    remembered[uid] = finding.model_copy(update={"cause": cause})
    is_kept = (
        dig(obj, "spec", "ttlSecondsAfterFinished") is None and dig(pod, "spec", "restartPolicy") == "Never"
    )
    if not is_kept and (culprit := _culprit(pod)) and (lines := last_lines(pod, culprit, context)):
        remembered[uid] = finding.model_copy(update={"cause": "\n".join(f"log: {line}" for line in lines)})
    return remembered[uid]


def _has_failed(pod: Obj) -> bool:
    phase = dig(pod, "status", "phase")
    return bool(phase == "Failed" or (phase != "Succeeded" and _culprit(pod)))


def _culprit(pod: Obj) -> Obj | None:
    """Returns the status of the container whose last run failed. Sidecars count only once the pod has."""
    statuses = [status for _, status in containers_by_blame(pod)]
    if dig(pod, "status", "phase") != "Failed":
        inits = dig(pod, "spec", "initContainers", default=())
        sidecars = {init["name"] for init in inits if init.get("restartPolicy") == "Always"}
        statuses = [status for status in statuses if status["name"] not in sidecars]
    for status in statuses:
        if dig(dig(status, "state", "terminated") or dig(status, "lastState", "terminated"), "exitCode"):
            return status
    return None


def last_lines(pod: Obj, status: Obj, context: CheckContext) -> list[str]:
    """Returns the end of the log of a container's last finished run, or nothing if it cannot be read."""
    metadata, has_restarted = (
        pod["metadata"],
        bool(dig(status, "state", "running") and status.get("restartCount")),
    )
    run = f"{metadata.get('uid')}/{status.get('restartCount')}/{bool(dig(status, 'state', 'terminated'))}"
    with suppress(Unreadable):
        text = context.ask(
            LastLinesProbe(metadata["namespace"], metadata["name"], status["name"], run, has_restarted)
        )
        return [shorten(line) for line in text.splitlines() if line.strip()]
    return []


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
