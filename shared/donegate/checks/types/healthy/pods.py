"""The health of one pod: whether it is ready and stable, and if not, whether it can recover."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, all_of, broken, broken_after, ok, waiting
from donegate.checks.types.healthy.liveness import liveness
from donegate.checks.types.healthy.namespace_state import other_pod_ready_since
from donegate.checks.types.healthy.pending import cannot_start
from donegate.checks.types.healthy.status_lag import status_lag, steady_since
from donegate.core.objects import Obj, Ref, dig
from donegate.k8s.fields import (
    condition,
    containers,
    containers_by_blame,
    created,
    is_true,
    parse_time,
    reason_text,
)

# One crash at startup is common, and usually recovers.
_CRASH_LOOP = 2
_PERMANENT_CRASH_LOOP = 8
_RECENT_CRASH = timedelta(hours=1)
_REGISTRY_RECOVERS = timedelta(seconds=90)
_PERMANENT_PULL_ERRORS = {"InvalidImageName", "ErrImageNeverPull"}
_PULL_FAILED = {"ErrImagePull", "ImagePullBackOff"}
_TRANSIENT_PULL_ERROR = re.compile(
    r"timeout|deadline exceeded|too ?many ?requests|qps exceeded|connection reset|\bEOF\b| 50[0234] ", re.I
)


def pod(obj: Obj, context: CheckContext, stable_for: float | None) -> CheckResult:
    if dig(obj, "status", "phase") == "Succeeded":
        return ok(obj, "completed")
    window = window_for(obj, [obj], context, stable_for)
    result = running(obj, context, window)
    if window and result.state == "ok":
        return all_of([liveness([obj], context, stable_for)], result.reason)
    return result


def running(obj: Obj, context: CheckContext, window: float) -> CheckResult:
    if dig(obj, "status", "phase") == "Failed":
        return failed(obj)
    if not is_true(obj, "Ready") or any(_is_down(status) for _, status in containers(obj)):
        return _not_ready(obj, context)
    return (_not_stable_yet(obj, context, window) if window else None) or ok(obj, "is ready")


def _not_stable_yet(obj: Obj, context: CheckContext, window: float) -> CheckResult | None:
    rule, wanted = "healthy/stability-window", f"ready for {window:g}s without a restart"
    stable_at = steady_since(obj) + timedelta(seconds=window)
    if context.now < stable_at:
        found = f"ready, but not yet for {window:g}s{_since_crash(obj)}"
        return waiting(rule, obj, "status", wanted, found, stable_at)
    reported_by = stable_at + status_lag(obj)
    if context.now < reported_by:
        found = "ready, but the kubelet's status updates are delayed, so a crash may not show yet"
        return waiting(rule, obj, "status", wanted, found, reported_by)
    return None


def _since_crash(obj: Obj) -> str:
    runs = ((status["name"], _last_crash(obj, status)) for _, status in containers(obj))
    return next((f", since container {name} {_exit(run)}" for name, run in runs if run), "")


def _is_down(status: Obj) -> bool:
    """Returns whether a container is not running. The pod's Ready condition can lag behind this."""
    return bool(dig(status, "state", "waiting") or dig(status, "state", "terminated", "exitCode"))


def window_for(owner: Obj, pods: Iterable[Obj], context: CheckContext, stable_for: float | None) -> float:
    """Returns the stability window in seconds. After a recent crash, it is twice the crashed run."""
    if stable_for is not None:
        return stable_for
    settings, baseline = context.goal.settings, context.goal.recorded.baseline
    at_approval = baseline.crashes.get(Ref.of(owner).key, 0) if baseline and baseline.crashes else 0
    last_run = max(at_approval, longest_crashed_run(pods, context.now))
    return max(settings.stability_window, min(2 * last_run, settings.max_stability_window))


def longest_crashed_run(pods: Iterable[Obj], now: datetime) -> float:
    longest = 0.0
    for obj in pods:
        for _, status in containers(obj):
            run = _last_crash(obj, status)
            if run.get("startedAt") and now - parse_time(run.get("finishedAt")) < _RECENT_CRASH:
                started = max(parse_time(run["startedAt"]), created(obj))
                longest = max(longest, (parse_time(run["finishedAt"]) - started).total_seconds())
    return longest


def _last_crash(obj: Obj, status: Obj) -> Obj:
    """Returns the last termination, unless it was a normal completion. A server must not exit at all."""
    run = dig(status, "state", "terminated") or dig(status, "lastState", "terminated")
    if not run:
        return {}
    may_finish = dig(obj, "spec", "restartPolicy", default="Always") != "Always" or any(
        init["name"] == status["name"] and init.get("restartPolicy") != "Always"
        for init in dig(obj, "spec", "initContainers", default=())
    )
    return {} if may_finish and run.get("exitCode") == 0 else dict(run)


def failed(obj: Obj) -> CheckResult:
    rule = "healthy/pod-failed"
    for field, status in containers_by_blame(obj):
        if run := _last_crash(obj, status):
            return broken(rule, obj, field, "exit code 0", f"container {status['name']} {_exit(run)}")
    return broken(rule, obj, "status.phase", "Running", reason_text(obj["status"]) or "Failed")


def _exit(run: Obj) -> str:
    return f"exited with code {run.get('exitCode')}" + (f" ({reason_text(run)})" if reason_text(run) else "")


def _not_ready(obj: Obj, context: CheckContext) -> CheckResult:
    if problem := stuck(obj, context):
        return problem
    crashes = [_crashing(obj, field, status, context) for field, status in containers(obj)]
    if any(crashes):
        return min(filter(None, crashes), key=lambda crash: crash.state != "broken")
    for field, status in containers(obj):
        if not status.get("ready"):
            unready = "still initializing" if ".init" in field else "running, but not ready"
            idle = dig(status, "state", "waiting") or dig(status, "state", "terminated", default={})
            state = reason_text(idle) or unready
            return waiting("healthy/pod-ready", obj, field, "ready", f"container {status['name']} is {state}")
    found = reason_text(condition(obj, "Ready")) or dig(obj, "status", "phase", default="Pending")
    return waiting("healthy/pod-ready", obj, "status.conditions[Ready]", "True", found)


def stuck(obj: Obj, context: CheckContext) -> CheckResult | None:
    """Returns the problem that keeps the pod's containers from starting, if there is one."""
    for field, status in containers(obj):
        state = dig(status, "state", "waiting", default={})
        if state.get("reason") in _PERMANENT_PULL_ERRORS | _PULL_FAILED:
            found = f"cannot pull image {status.get('image')}: {reason_text(state)}"
            problem = broken("healthy/image-pull", obj, field, "running", found)
            if _TRANSIENT_PULL_ERROR.search(state.get("message", "")):
                return broken_after(created(obj) + _REGISTRY_RECOVERS, context.now, problem)
            return problem
    return cannot_start(obj, context) if dig(obj, "status", "phase", default="Pending") == "Pending" else None


def _crashing(obj: Obj, field: str, status: Obj, context: CheckContext) -> CheckResult | None:
    run = _last_crash(obj, status)
    if not run or status.get("ready"):
        return None
    is_up = bool(dig(status, "state", "running"))
    crashes = status.get("restartCount", 0) + (not is_up)
    found = f"container {status['name']} {_exit(run)}, " + ("once" if crashes == 1 else f"{crashes} times")
    if reason := dig(status, "state", "waiting", "reason"):
        found += f"; now {reason}"
    looping = crashes >= _CRASH_LOOP and not is_up
    if looping and (crashes >= _PERMANENT_CRASH_LOOP or not _may_recover(obj, run, context)):
        return broken("healthy/crash", obj, field, "running", found)
    return waiting("healthy/crash", obj, field, "running and ready", found)


def _may_recover(obj: Obj, run: Obj, context: CheckContext) -> bool:
    """Returns whether another workload became ready during the run. It may be a missing dependency."""
    began = parse_time(run.get("startedAt"))
    # If the container runtime failed to start the container, there is no valid start time.
    return began >= created(obj) and other_pod_ready_since(began, obj, context)
