"""`absent`: nothing matches."""

from functools import partial

from donegate.checks.check_type import CheckType
from donegate.checks.cluster_view import NoSuchKind
from donegate.checks.context import Baseline, CheckContext
from donegate.checks.results import CheckResult, all_of, broken, waiting
from donegate.checks.selection import describe, lookup
from donegate.core.objects import Obj
from donegate.criteria.check_types import Absent
from donegate.k8s.fields import is_terminating


def absent(check: Absent, context: CheckContext) -> CheckResult:
    try:
        present = lookup(check, context)
    except NoSuchKind as error:
        # A misspelt kind matches nothing too. So a kind counts as removed only if it existed at approval.
        baseline = context.goal.recorded.baseline
        if not baseline or _kind_key(check) not in baseline.covered:
            return CheckResult("unknown", str(error))
        present = []
    return all_of([_still_there(obj) for obj in present], f"there is no {describe(check, context)}")


def _still_there(obj: Obj) -> CheckResult:
    if is_terminating(obj):
        finalizers = ", ".join(obj["metadata"].get("finalizers") or ())
        found = f"still terminating, held by {finalizers}" if finalizers else "still terminating"
        return waiting("absent/terminating", obj, "", "absent", found)
    if obj["metadata"].get("ownerReferences"):
        return waiting("absent/exists", obj, "", "absent", "it still exists")
    return broken("absent/exists", obj, "", "absent", "it still exists", may_be_applied_soon=True)


def _kind_key(check: Absent) -> str:
    return f"{check.api_version or ''}|{check.kind}"


def _record_kind(check: Absent, context: CheckContext) -> Baseline:
    context.kind(check.kind, check.api_version)
    return Baseline(covered=(_kind_key(check),))


CHECK = CheckType(absent, baseline=lambda check: {_kind_key(check): partial(_record_kind, check)})
