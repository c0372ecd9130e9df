"""Decides which of a check's findings count, given old flaws, waivers and --strict."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from donegate.checks.check_type import CheckType
from donegate.checks.cluster_view import NoSuchKind, Unreadable
from donegate.checks.problems import without
from donegate.checks.results import MAX_FINDINGS, CheckResult, and_more
from donegate.core.objects import Obj
from donegate.criteria.outcomes import Finding, WaivedFinding
from donegate.criteria.waivers import Waiver
from donegate.errors import BadInput
from donegate.k8s.fields import controller
from donegate.verify.check_run import CheckRun
from donegate.verify.old_flaws import with_old_flaws_as_warnings
from donegate.verify.waiver_input import annotated_waivers

_OBJECT = re.compile(r"(\w+) (?:([a-z0-9-]+)/)?(\S+)")
# A pod's owner may have an owner of its own: a Deployment or a CronJob.
_OWNED_KINDS, _MAX_OWNERS = ("Pod", "ReplicaSet", "Job"), 2


def weighed(result: CheckResult, criterion_id: str, check_type: CheckType[Any], run: CheckRun) -> CheckResult:
    recorded = run.goal.recorded
    if result.state == "ok" and not result.warnings:
        return result
    if check_type.finds_static_flaws and criterion_id in recorded.may_have_old_flaws:
        result = with_old_flaws_as_warnings(result, run)
    if recorded.waivers or recorded.reads_live_waivers:
        result = _with_waivers(result, check_type, run)
    if recorded.strict:
        result = _strict(result)
    return replace(result, warnings=result.warnings[:MAX_FINDINGS])


def _with_waivers(result: CheckResult, check_type: CheckType[Any], run: CheckRun) -> CheckResult:
    waived: dict[Finding, str] = {}

    def is_waived(finding: Finding) -> bool:
        if waiver := next(_waivers_for(finding, run), None):
            waived[finding] = waiver.reason
        return waiver is not None

    result, removed = without(result, is_waived)
    warnings = tuple(warning for warning in result.warnings if not is_waived(warning))
    # Every waiver that was used is listed, with its first few findings.
    by_waiver: dict[tuple[str, str], list[WaivedFinding]] = {}
    for finding, reason in waived.items():
        by_waiver.setdefault((finding.rule, reason), []).append(WaivedFinding(**dict(finding), reason=reason))
    listed = tuple(finding for findings in by_waiver.values() for finding in findings[:MAX_FINDINGS])
    result = replace(result, warnings=warnings, waived=listed)
    if not removed or result.state != "ok":
        return result
    first = removed[0].findings[0]
    result = replace(result, reason=f"passes only because {first.rule} is waived for {first.object}")
    if check_type.finds_static_flaws:
        return result
    skipped = f"{first.object}: not shown to work. {first.rule} is waived, and later rules were not checked"
    is_provisional = any(problem.state == "waiting" for problem in removed)
    return replace(result, not_exercised=(skipped, *result.not_exercised), is_provisional=is_provisional)


def _waivers_for(finding: Finding, run: CheckRun) -> Iterator[Waiver]:
    """Yields the waivers of the finding's rule for its object, and then for that object's owners."""
    approved = run.goal.waivers.get(finding.rule, {})
    reads_live = run.goal.recorded.reads_live_waivers
    if not (approved or reads_live):
        return
    parts = _OBJECT.fullmatch(finding.object)
    # A finding about something else, such as a Helm release, has no kind.
    kind, namespace, name = parts.groups() if parts else ("", None, finding.object)
    for _ in range(1 + _MAX_OWNERS):
        candidates = (*approved.get(name, ()), *approved.get(None, ()))
        yield from (waiver for waiver in candidates if waiver.covers(kind, namespace, name))
        obj = _read(kind, namespace, name, run) if kind in _OWNED_KINDS or (parts and reads_live) else None
        if obj and reads_live:
            yield from (waiver for waiver in annotated_waivers(obj) if waiver.rule == finding.rule)
        owner = controller(obj) if obj and kind in _OWNED_KINDS else None
        if not owner:
            return
        kind, name = owner["kind"], owner["name"]


def _read(kind: str, namespace: str | None, name: str, run: CheckRun) -> Obj | None:
    # If the object cannot be read, no further waiver is found, and the finding counts.
    with suppress(Unreadable, NoSuchKind, BadInput):
        return run.get(kind, namespace, name)
    return None


def _strict(result: CheckResult) -> CheckResult:
    if not result.warnings or result.state == "unknown":
        return result
    findings = (*result.findings, *result.warnings)[:MAX_FINDINGS]
    if result.state != "ok":
        return replace(result, findings=findings, warnings=())
    reason = f"{findings[0].summary}{and_more(len(result.warnings))}. With --strict, a warning fails"
    return replace(
        result, state="broken", reason=reason, findings=findings, warnings=(), is_provisional=False
    )
