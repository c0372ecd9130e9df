"""The health of a CronJob: its latest run decides, and a run that is due in time is waited for."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from donegate.checks.cluster_view import NoSuchKind, Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, as_warning, named, not_exercised, ok, waiting
from donegate.checks.types.healthy.jobs import is_failing, job
from donegate.core.objects import Obj, Ref, dig
from donegate.criteria.check_types import Matches
from donegate.k8s.fields import (
    EPOCH,
    condition,
    controller,
    created,
    is_current_run,
    is_finished,
    namespace_of,
    parse_time,
    pod_spec,
)
from donegate.k8s.references import references_in
from donegate.k8s.schedule import next_run

# How long after its time the controller may take to create a run.
_CONTROLLER_DELAY = timedelta(seconds=30)
# Waiting ends this long before the timeout, so that a slow run does not fail the check.
_BEFORE_TIMEOUT = timedelta(seconds=5)


def cron_job(obj: Obj, context: CheckContext) -> CheckResult:
    if dig(obj, "spec", "suspend"):
        return ok(obj, "is suspended", f"{named(obj)} is suspended, so it starts no Jobs")
    runs = runs_of(obj, context)
    latest = next((run for run in runs if is_finished(run)), None)
    active = runs[0] if runs and runs[0] is not latest else None
    if active and is_failing(active, context):
        return _failed(obj, active, job(active, context), None, context)
    result = job(latest, context) if latest else None
    if latest and result and result.state != "ok":
        return _failed(obj, latest, result, _next_result(obj, active, context), context)
    if latest and not _settings_changed_since(latest, obj, context):
        return ok(obj, "is scheduled, and its latest finished run succeeded")
    return _next_result(obj, active, context) or _not_run(obj, active)


def runs_of(obj: Obj, context: CheckContext) -> list[Obj]:
    """Returns the runs of the current template, newest first. A history limit of 0 deletes them at once."""
    namespace = namespace_of(obj)
    jobs = [*context.expired_jobs(namespace), *context.find("Job", namespace, None, "batch/v1")]
    runs = {run["metadata"]["name"]: run for run in jobs if is_current_run(run, obj)}
    return sorted(runs.values(), key=created, reverse=True)


def known_runs(obj: Obj, context: CheckContext) -> tuple[str, ...]:
    """Returns the uids of the runs that have finished or are failing, for the baseline."""
    runs = (run for run in runs_of(obj, context) if is_finished(run) or is_failing(run, context))
    return tuple(run["metadata"].get("uid", "") for run in runs)


def _failed(
    obj: Obj, run: Obj, failure: CheckResult, coming: CheckResult | None, context: CheckContext
) -> CheckResult:
    if not _failed_before_the_change(obj, run, context):
        failure = replace(failure, reason=f"{named(obj)}: its latest run, {failure.reason}")
        # The next run may succeed, for example if this one began before its database was ready.
        return replace(failure, state="waiting", recheck_at=coming.recheck_at) if coming else failure
    first = failure.findings[0]
    earlier = first.model_copy(update={"found": f"before this change, {first.found}"})
    reason = f"{named(obj)} is unchanged, and its latest run failed before this change"
    return coming or as_warning(replace(failure, reason=reason, findings=(earlier,)))


def _next_result(obj: Obj, active: Obj | None, context: CheckContext) -> CheckResult | None:
    """Returns `waiting` if a run is under way, or due before the timeout."""
    left = context.goal.seconds_left
    if left is None or not context.goal.settings.stability_window:
        return None
    give_up = context.now + timedelta(seconds=left) - _BEFORE_TIMEOUT
    if give_up <= context.now:
        return None
    rule, wanted = "healthy/cron-run", "a run that succeeded"
    if active:
        return waiting(
            rule, obj, "status", wanted, f"its run {active['metadata']['name']} is under way", give_up
        )
    due = next_run(obj, context.now - _CONTROLLER_DELAY)
    if due is None or due >= give_up:
        return None
    found = f"its next run is due at {due:%H:%M:%S} UTC"
    return waiting(rule, obj, "status", wanted, found, min(due + _CONTROLLER_DELAY, give_up))


def _not_run(obj: Obj, active: Obj | None) -> CheckResult:
    why = "it has not run in its present form"
    if active:
        why = f"its run {active['metadata']['name']} has not finished"
    return replace(not_exercised(obj, why), reason=f"{named(obj)} is scheduled")


def _settings_changed_since(run: Obj, obj: Obj, context: CheckContext) -> bool:
    recorded = context.goal.recorded
    if not (recorded.baseline and run["metadata"].get("uid") in recorded.baseline.known_runs):
        return False
    changed = {(ref.kind, ref.name) for ref in recorded.reconfigured if ref.namespace == namespace_of(obj)}
    return any((use.kind, use.name) in changed for use in references_in(pod_spec(obj)))


def _failed_before_the_change(obj: Obj, run: Obj, context: CheckContext) -> bool:
    """Returns whether something else has changed since. If nothing has, the failure is the present state."""
    recorded = context.goal.recorded
    if recorded.baseline:
        changed = {*recorded.written, *(version.ref for version in recorded.at_least)}
        is_earlier = run["metadata"].get("uid") in recorded.baseline.known_runs
        return is_earlier and bool(changed) and Ref.of(obj) not in changed
    failed_at = parse_time(condition(run, "Failed").get("lastTransitionTime"))
    return EPOCH < failed_at < context.summary(_last_rollout, namespace_of(obj))


def _last_rollout(context: CheckContext, namespace: str) -> datetime:
    """Returns when a workload of the manifests last got a new revision. `verify` knows no other change."""
    written = {
        (check.kind, check.name)
        for check in context.goal.checks
        if isinstance(check, Matches) and check.namespace == namespace
    }
    times = [EPOCH]
    for kind in ("ReplicaSet", "ControllerRevision"):
        with suppress(Unreadable, NoSuchKind):
            for revision in context.find(kind, namespace, None, "apps/v1"):
                if (controller(revision).get("kind"), controller(revision).get("name")) in written:
                    times.append(created(revision))
    return max(times)
