"""`expr`: a CEL expression is true of the object."""

import json
import re
from dataclasses import replace

from donegate.checks.cluster_view import CheckResult, Unreadable
from donegate.checks.context import CheckContext, target_key
from donegate.checks.results import named, ok, shorten
from donegate.core.objects import Obj, Ref, dig
from donegate.criteria.check_types import Expr
from donegate.criteria.outcomes import Finding

_PATH = re.compile(r"(?<![\w.'\"])(self|before)((?:\.\w+\b(?!\())+)")


def uses_before(check: Expr) -> bool:
    without_text = re.sub(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", "", check.expect)
    return bool(re.search(r"(?<![\w.])before\b", without_text))


def expr(obj: Obj, check: Expr, scene: CheckContext) -> CheckResult:
    before = _before(obj, check, scene) if uses_before(check) else None
    truth = scene.evaluate(check.expect, self=obj, before=before)
    if truth.answer == "true":
        return ok(obj, f"satisfies {shorten(check.expect)}")
    if truth.answer == "unknown":
        return CheckResult("unknown", f"{named(obj)}: the expression {truth.detail}")
    found = truth.detail or _values(check.expect, {"self": obj, "before": before}) or "false"
    finding = Finding(object=named(obj), wanted=check.expect, found=found)
    reason = f"{named(obj)}: {shorten(check.expect)} does not hold: {found}"
    judgement = CheckResult("broken", reason, (finding,), may_arrive=True)
    # Controllers keep changing a status. The rest changes only when someone writes it.
    return replace(judgement, state="waiting") if "status" in check.expect else judgement


def _before(obj: Obj, check: Expr, scene: CheckContext) -> Obj | None:
    baseline, key = scene.goal.context.baseline, target_key(check)
    if baseline is None:
        raise Unreadable("`before` is the object when a goal was approved, and there is no goal here")
    if key not in baseline.covered:
        raise Unreadable(f"`before` was not recorded at approval. {baseline.unread.get(key, '')}".strip())
    return baseline.objects.get(Ref.of(obj).key)


def _values(expression: str, variables: Obj) -> str:
    """The fields that the expression mentions, so that a reader sees why it is false."""
    paths = list(dict.fromkeys(_PATH.findall(expression)))[:4]
    values = ((root + path, dig(variables[root], *path.split(".")[1:])) for root, path in paths)
    return ", ".join(
        f"{path} is {shorten(json.dumps(value, ensure_ascii=False), 200)}" for path, value in values
    )
