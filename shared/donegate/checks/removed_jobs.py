"""Tells from its events how a Job ended, if its TTL removed it before any check saw it."""

from contextlib import suppress
from dataclasses import replace

from donegate.checks.cluster_view import NoSuchKind, Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, broken
from donegate.core.objects import Obj, dig
from donegate.criteria.check_types import Healthy, Matches, Selection, Wired
from donegate.k8s.fields import created, reason_text

_COMPLETED = "Completed"
_FAILED = {
    *("BackoffLimitExceeded", "DeadlineExceeded", "PodFailurePolicy"),
    *("MaxFailedIndexesExceeded", "FailedIndexes"),
}


def removed_job(check: Selection, context: CheckContext) -> CheckResult | None:
    """Returns None unless the check names a Job whose events show how it ended."""
    if not (check.name and (ending := _last_ending(check, context))):
        return None
    name = f"Job {check.namespace}/{check.name}"
    if ending["reason"] in _FAILED:
        found = f"failed, and has since been removed: {reason_text(ending)}"
        return broken("healthy/job-failed", name, "", "Complete", found, may_be_applied_soon=True)
    completed = CheckResult("ok", f"{name} completed, and has since been removed")
    if isinstance(check, Healthy | Wired):
        return completed
    if isinstance(check, Matches) and dig(check.fields, "spec", "ttlSecondsAfterFinished") is not None:
        return replace(completed, not_exercised=(f"{name}: its fields were not compared, as it is gone",))
    return None


def _last_ending(check: Selection, context: CheckContext) -> Obj | None:
    own: list[Obj] = []
    with suppress(Unreadable, NoSuchKind):
        kind = context.kind(check.kind, check.api_version)
        if (kind.api_version, kind.kind) == ("batch/v1", "Job"):
            own = context.summary(_events_by_job, check.namespace or "").get(check.name or "", [])
    if not own:
        return None
    # Several Jobs may have had this name. Only the latest counts, and in a goal only the one that it wrote.
    uid = max(own, key=created)["involvedObject"].get("uid")
    if context.goal.recorded.baseline and uid not in context.goal.written_versions:
        return None
    endings = (event for event in own if event.get("reason") in (_COMPLETED, *_FAILED))
    return next((event for event in endings if event["involvedObject"].get("uid") == uid), None)


def _events_by_job(context: CheckContext, namespace: str) -> dict[str, list[Obj]]:
    by_name: dict[str, list[Obj]] = {}
    for event in context.find("Event", namespace, None, "v1"):
        if dig(event, "involvedObject", "kind") == "Job":
            by_name.setdefault(event["involvedObject"].get("name"), []).append(event)
    return by_name
