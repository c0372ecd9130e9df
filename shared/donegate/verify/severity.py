"""Decides which of a check's findings count, given old flaws, waivers and --strict."""

from dataclasses import replace
from typing import Any

from donegate.checks.check_type import CheckType
from donegate.checks.results import MAX_FINDINGS, CheckResult, and_more
from donegate.verify.check_run import CheckRun
from donegate.verify.old_flaws import with_old_flaws_as_warnings


def weighed(result: CheckResult, criterion_id: str, check_type: CheckType[Any], run: CheckRun) -> CheckResult:
    recorded, is_static = run.goal.recorded, check_type.finds_static_flaws
    if is_static and criterion_id in recorded.may_have_old_flaws:
        result = with_old_flaws_as_warnings(result, run)
    result = run.used_waivers.disclosed(run.waive(result), is_static=is_static)
    if recorded.strict:
        result = _strict(result)
    return replace(result, warnings=result.warnings[:MAX_FINDINGS]) if result.warnings else result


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
