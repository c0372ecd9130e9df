"""One pod: is it ready, has it stayed so, and if not, will waiting help?"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from donegate.checks.cluster_view import CheckResult
from donegate.checks.context import CheckContext
from donegate.checks.results import all_of, broken, broken_after, ok, waiting
from donegate.checks.types.healthy.liveness import liveness
from donegate.checks.types.healthy.namespace_state import another_came_up_since
from donegate.checks.types.healthy.pending import cannot_start
from donegate.checks.types.healthy.status_lag import status_lag, steady_since
from donegate.core.objects import Obj, Ref, dig
from donegate.k8s.fields import condition, created, explained, is_true, moment

# One crash at start-up is common, and mends itself.
_CRASH_LOOP = 2
_HOPELESS_CRASH_LOOP = 8
_LATELY = timedelta(hours=1)
_REGISTRY_RECOVERS = timedelta(seconds=90)
_HOPELESS = {"InvalidImageName", "ErrImageNeverPull"}
_PULL_FAILED = {"ErrImagePull", "ImagePullBackOff"}
_REGISTRY_HICCUP = re.compile(
    r"timeout|deadline exceeded|too ?many ?requests|qps exceeded|connection reset|\bEOF\b| 50[0234] ", re.I
)


def pod(obj: Obj, scene: CheckContext, stable_for: float | None) -> CheckResult:
    if dig(obj, "status", "phase") == "Succeeded":
        return ok(obj, "completed")
    window = window_for(obj, [obj], scene, stable_for)
    judgement = running(obj, scene, window)
    if window and judgement.state == "ok":
        return all_of([liveness([obj], scene, stable_for)], judgement.reason)
    return judgement


def running(obj: Obj, scene: CheckContext, window: float) -> CheckResult:
    if dig(obj, "status", "phase") == "Failed":
        return failed(obj)
    if not is_true(obj, "Ready") or any(_is_down(status) for _, status in containers(obj)):
        return _not_ready(obj, scene)
    return (_not_stable_yet(obj, scene, window) if window else None) or ok(obj, "is ready")


def _not_stable_yet(obj: Obj, scene: CheckContext, window: float) -> CheckResult | None:
    wanted = f"ready for {window:g}s without a restart"
    stable_at = steady_since(obj) + timedelta(seconds=window)
    if scene.now < stable_at:
        return waiting(
            obj, "status", wanted, f"ready, but not yet for {window:g}s{_since_crash(obj)}", stable_at
        )
    if scene.now < (heard_by := stable_at + status_lag(obj)):
        return waiting(
            obj, "status", wanted, "ready, but its node reports late: a crash may not show yet", heard_by
        )
    return None


def _since_crash(obj: Obj) -> str:
    runs = ((status["name"], _last_crash(obj, status)) for _, status in containers(obj))
    return next((f", since container {name} {_exit(run)}" for name, run in runs if run), "")


def containers(obj: Obj) -> Iterator[tuple[str, Obj]]:
    """Each container's status, with the field by which findings name it."""
    for statuses in ("initContainerStatuses", "containerStatuses"):
        for status in dig(obj, "status", statuses, default=()):
            yield f"status.{statuses}[{status['name']}]", status


def _is_down(status: Obj) -> bool:
    """The Ready condition can lag behind a container's exit."""
    return bool(dig(status, "state", "waiting") or dig(status, "state", "terminated", "exitCode"))


def window_for(owner: Obj, pods: Iterable[Obj], scene: CheckContext, stable_for: float | None) -> float:
    """What crashed lately must outlast twice its last run."""
    if stable_for is not None:
        return stable_for
    settings, baseline = scene.goal.settings, scene.goal.context.baseline
    at_approval = baseline.crashes.get(Ref.of(owner).key, 0) if baseline and baseline.crashes else 0
    last_run = max(at_approval, longest_crashed_run(pods, scene.now))
    return max(settings.stability_window, min(2 * last_run, settings.max_stability_window))


def longest_crashed_run(pods: Iterable[Obj], now: datetime) -> float:
    longest = 0.0
    for obj in pods:
        for _, status in containers(obj):
            run = _last_crash(obj, status)
            if run.get("startedAt") and now - moment(run.get("finishedAt")) < _LATELY:
                started = max(moment(run["startedAt"]), created(obj))
                longest = max(longest, (moment(run["finishedAt"]) - started).total_seconds())
    return longest


def _last_crash(obj: Obj, status: Obj) -> Obj:
    """A server that exits with 0 has stopped too. An init container that does has done its job."""
    run = dig(status, "state", "terminated") or dig(status, "lastState", "terminated")
    if not run:
        return {}
    may_finish = dig(obj, "spec", "restartPolicy", default="Always") != "Always" or any(
        init["name"] == status["name"] and init.get("restartPolicy") != "Always"
        for init in dig(obj, "spec", "initContainers", default=())
    )
    return {} if may_finish and run.get("exitCode") == 0 else dict(run)


def failed(obj: Obj) -> CheckResult:
    for field, status in containers(obj):
        if run := _last_crash(obj, status):
            return broken(obj, field, "exit code 0", f"container {status['name']} {_exit(run)}")
    return broken(obj, "status.phase", "Running", explained(obj["status"]) or "Failed")


def _exit(run: Obj) -> str:
    return f"exited with code {run.get('exitCode')}" + (f" ({explained(run)})" if explained(run) else "")


def _not_ready(obj: Obj, scene: CheckContext) -> CheckResult:
    if trouble := stuck(obj, scene):
        return trouble
    crashes = [crash for field, status in containers(obj) if (crash := _crashing(obj, field, status, scene))]
    if crashes:
        return min(crashes, key=lambda crash: crash.state != "broken")
    for field, status in containers(obj):
        if not status.get("ready"):
            unready = "still initialising the pod" if ".init" in field else "running, but not ready"
            idle = dig(status, "state", "waiting") or dig(status, "state", "terminated", default={})
            state = explained(idle) or unready
            return waiting(obj, field, "ready", f"container {status['name']} is {state}")
    found = explained(condition(obj, "Ready")) or dig(obj, "status", "phase", default="Pending")
    return waiting(obj, "status.conditions[Ready]", "True", found)


def stuck(obj: Obj, scene: CheckContext) -> CheckResult | None:
    """What keeps a pod's containers from running at all."""
    for field, status in containers(obj):
        state = dig(status, "state", "waiting", default={})
        if state.get("reason") in _HOPELESS | _PULL_FAILED:
            found = f"cannot pull image {status.get('image')}: {explained(state)}"
            trouble = broken(obj, field, "running", found)
            if _REGISTRY_HICCUP.search(state.get("message", "")):
                return broken_after(created(obj) + _REGISTRY_RECOVERS, scene.now, trouble)
            return trouble
    return cannot_start(obj, scene) if dig(obj, "status", "phase", default="Pending") == "Pending" else None


def _crashing(obj: Obj, field: str, status: Obj, scene: CheckContext) -> CheckResult | None:
    run = _last_crash(obj, status)
    if not run or status.get("ready"):
        return None
    is_up = bool(dig(status, "state", "running"))
    crashes = status.get("restartCount", 0) + (not is_up)
    found = f"container {status['name']} {_exit(run)}, " + ("once" if crashes == 1 else f"{crashes} times")
    if reason := dig(status, "state", "waiting", "reason"):
        found += f"; now {reason}"
    looping = crashes >= _CRASH_LOOP and not is_up
    if looping and (crashes >= _HOPELESS_CRASH_LOOP or not _deserves_another_try(obj, run, scene)):
        return broken(obj, field, "running", found)
    return waiting(obj, field, "running and ready", found)


def _deserves_another_try(obj: Obj, run: Obj, scene: CheckContext) -> bool:
    """A neighbour that became ready since this run began may be the database that it was missing."""
    began = moment(run.get("startedAt"))
    # A run without a start is one that the runtime refused.
    return began >= created(obj) and another_came_up_since(began, obj, scene)
