"""Applies waivers during one run of a check, and reports which were used."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from donegate.checks.cluster_view import NoSuchKind, Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.problems import without
from donegate.checks.results import MAX_FINDINGS, CheckResult
from donegate.core.objects import Obj
from donegate.criteria.outcomes import Finding, WaivedFinding
from donegate.criteria.waivers import Waiver
from donegate.errors import BadInput
from donegate.k8s.fields import controller
from donegate.verify.waiver_input import annotated_waivers

_OBJECT = re.compile(r"(\w+) (?:([a-z0-9-]+)/)?(\S+)")
# A pod's owner may have an owner of its own: a Deployment or a CronJob.
_OWNED_KINDS, _MAX_OWNERS = ("Pod", "ReplicaSet", "Job"), 2


class UsedWaivers:
    def __init__(self) -> None:
        self._reasons: dict[Finding, str] = {}
        self._failures: list[CheckResult] = []

    def apply(self, result: CheckResult, context: CheckContext) -> CheckResult:
        """Returns the result without its waived failures and warnings."""
        recorded = context.goal.recorded
        if not (recorded.waivers or recorded.reads_live_waivers):
            return result

        def is_waived(finding: Finding) -> bool:
            if waiver := next(_waivers_for(finding, context), None):
                self._reasons[finding] = waiver.reason
            return waiver is not None

        result, removed = without(result, is_waived)
        self._failures += removed
        return replace(result, warnings=tuple(one for one in result.warnings if not is_waived(one)))

    def disclosed(self, result: CheckResult, *, is_static: bool) -> CheckResult:
        """Adds to the check's final result what was waived, and what has therefore not been shown."""
        if not self._reasons:
            return result
        result = replace(result, waived=self._listed())
        if not self._failures or result.state != "ok":
            return result
        first = self._failures[0].findings[0]
        result = replace(result, reason=f"{first.object}: {first.rule} is waived")
        if is_static:
            return result
        skipped = f"{first.object}: not shown to work. {first.rule} is waived, and may hide later problems"
        is_provisional = any(problem.state == "waiting" for problem in self._failures)
        return replace(result, not_exercised=(skipped, *result.not_exercised), is_provisional=is_provisional)

    def _listed(self) -> tuple[WaivedFinding, ...]:
        """Returns the first few findings of every waiver that was used."""
        by_waiver: dict[tuple[str, str], list[Finding]] = {}
        for finding, reason in self._reasons.items():
            by_waiver.setdefault((finding.rule, reason), []).append(finding)
        return tuple(
            WaivedFinding(**dict(finding), reason=reason)
            for (_, reason), findings in by_waiver.items()
            for finding in findings[:MAX_FINDINGS]
        )


def _waivers_for(finding: Finding, context: CheckContext) -> Iterator[Waiver]:
    """Yields the waivers of the finding's rule for its object, and then for that object's owners."""
    approved = context.goal.waivers.get(finding.rule, {})
    reads_live = context.goal.recorded.reads_live_waivers
    if not (approved or reads_live):
        return
    parts = _OBJECT.fullmatch(finding.object)
    # A finding about something else, such as a Helm release, has no kind.
    kind, namespace, name = parts.groups() if parts else ("", None, finding.object)
    for _ in range(1 + _MAX_OWNERS):
        candidates = (*approved.get(name, ()), *approved.get(None, ()))
        yield from (waiver for waiver in candidates if waiver.covers(kind, namespace, name))
        obj = (
            _read(kind, namespace, name, context) if kind in _OWNED_KINDS or (parts and reads_live) else None
        )
        if obj and reads_live:
            yield from (waiver for waiver in annotated_waivers(obj) if waiver.rule == finding.rule)
        owner = controller(obj) if obj and kind in _OWNED_KINDS else None
        # The Job that tries a CronJob has no owner, but that CronJob's waivers apply to it.
        check = context.goal.check_jobs.get(obj["metadata"].get("uid", "")) if obj else None
        if check and check.cron_job:
            owner = {"kind": "CronJob", "name": check.cron_job}
        if not owner:
            return
        kind, name = owner["kind"], owner["name"]


def _read(kind: str, namespace: str | None, name: str, context: CheckContext) -> Obj | None:
    # If the object cannot be read, no further waiver is found, and the finding counts.
    with suppress(Unreadable, NoSuchKind, BadInput):
        return context.get(kind, namespace, name)
    return None
