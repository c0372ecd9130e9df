"""Any check, against one scene."""

from collections.abc import Callable

from donegate.checks.cluster_view import CheckResult, NoSuchKind, Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.selection import judge_selection
from donegate.checks.types.absent import absent
from donegate.checks.types.can import can
from donegate.checks.types.expr import expr
from donegate.checks.types.healthy import healthy
from donegate.checks.types.healthy.listening import nothing_listens
from donegate.checks.types.helm import helm
from donegate.checks.types.http import http
from donegate.checks.types.logs import logs
from donegate.checks.types.matches import matches
from donegate.checks.types.promql import promql
from donegate.checks.types.reach import reach
from donegate.checks.types.restarted import restarted
from donegate.checks.types.unharmed import unharmed
from donegate.checks.types.valid import valid
from donegate.checks.types.wired import wired
from donegate.core.objects import Obj
from donegate.criteria.check_types import Check, Healthy, Selection
from donegate.errors import BadInput


def _healthy(obj: Obj, check: Healthy, scene: CheckContext) -> CheckResult:
    """Only a Service that a criterion names is sent a request, not one that another check looks at."""
    judgement = healthy(obj, scene, check.stable_for)
    return (nothing_listens(obj, scene) if judgement.state == "ok" else None) or judgement


_OF_EACH_OBJECT: dict[str, Callable[..., CheckResult]] = {
    "healthy": _healthy,
    "matches": lambda obj, check, scene: matches(obj, check.fields),
    "wired": lambda obj, check, scene: wired(obj, scene),
    "valid": lambda obj, check, scene: valid(obj, scene),
    "restarted": lambda obj, check, scene: restarted(obj, scene),
    "expr": expr,
    "logs": logs,
}
_OF_THE_SCENE: dict[str, Callable[..., CheckResult]] = {
    "absent": absent,
    "reach": reach,
    "can": can,
    "helm": helm,
    "http": http,
    "promql": promql,
    "unharmed": unharmed,
}


def judge(check: Check, scene: CheckContext) -> tuple[CheckResult, list[Obj]]:
    """The judgement, and the objects that it is about."""
    try:
        if isinstance(check, Selection):
            return judge_selection(check, scene, lambda obj: _OF_EACH_OBJECT[check.type](obj, check, scene))
        return _OF_THE_SCENE[check.type](check, scene), []
    except (Unreadable, NoSuchKind, BadInput) as error:
        return CheckResult("unknown", str(error)), []
