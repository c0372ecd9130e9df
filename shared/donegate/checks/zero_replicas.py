"""Decides whether a criterion asks for a workload to have zero replicas."""

from donegate.checks.cluster_view import Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.probes import WhatIf
from donegate.checks.selection import is_target
from donegate.checks.types.expr import evaluate
from donegate.core.objects import Obj, Ref
from donegate.criteria.check_types import Expr
from donegate.k8s.fields import labels

_COUNTS = ("replicas", "readyReplicas", "availableReplicas", "updatedReplicas")
_OTHER_SIZES = (1, 2, 1000)


def zero_is_allowed(obj: Obj, context: CheckContext) -> bool:
    ref, own = Ref.of(obj), labels(obj)
    if any(is_target(check, ref, own, context) for check in context.goal.scalings_to_zero):
        return True
    about_it = (check for check in context.goal.expressions if is_target(check, ref, own, context))
    return any(_holds_only_at_zero(check, obj, context) for check in about_it)


def _holds_only_at_zero(check: Expr, obj: Obj, context: CheckContext) -> bool:
    """Evaluates the expression at several sizes. One that merely permits zero does not ask for it."""

    def answer(version: Obj) -> str:
        return evaluate(WhatIf(version), check, context)[0].answer

    # The server leaves out a count of zero, and an expression may expect either form.
    status = {key: value for key, value in (obj.get("status") or {}).items() if key not in _COUNTS}
    at_zero = (_scaled(obj, 0), _scaled(obj, 0) | {"status": status})
    try:
        holds = any(answer(version) == "true" for version in at_zero)
        return holds and all(answer(_scaled(obj, size)) == "false" for size in _OTHER_SIZES)
    except Unreadable:
        return False


def _scaled(obj: Obj, replicas: int) -> Obj:
    status = (obj.get("status") or {}) | dict.fromkeys(_COUNTS, replicas)
    return obj | {"spec": (obj.get("spec") or {}) | {"replicas": replicas}, "status": status}
