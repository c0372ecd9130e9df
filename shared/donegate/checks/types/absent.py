"""`absent`: nothing matches."""

from dataclasses import replace

from donegate.checks.cluster_view import CheckResult, NoSuchKind
from donegate.checks.context import CheckContext, served_key
from donegate.checks.results import all_of, broken, waiting
from donegate.checks.selection import describe, lookup
from donegate.core.objects import Obj
from donegate.criteria.check_types import Absent
from donegate.k8s.fields import is_terminating


def absent(check: Absent, scene: CheckContext) -> CheckResult:
    try:
        present = lookup(check, scene)
    except NoSuchKind as error:
        # A misspelt kind matches nothing too, so only one that was served at approval counts as removed.
        baseline = scene.goal.context.baseline
        if not baseline or served_key(check) not in baseline.covered:
            return CheckResult("unknown", str(error))
        present = []
    return all_of([_still_there(obj) for obj in present], f"there is no {describe(check, scene)}")


def _still_there(obj: Obj) -> CheckResult:
    if is_terminating(obj):
        finalizers = ", ".join(obj["metadata"].get("finalizers") or ())
        return waiting(obj, "", "absent", "still terminating" + (finalizers and f", held by {finalizers}"))
    if obj["metadata"].get("ownerReferences"):
        return waiting(obj, "", "absent", "it still exists")
    return replace(broken(obj, "", "absent", "it still exists"), may_arrive=True)
