"""Reports the fields that a live object has and its manifest lacks."""

from collections.abc import Collection
from dataclasses import replace

from donegate.checks.results import CheckResult, all_of, broken, named, warning
from donegate.checks.types.matches.comparison import as_json, dotted
from donegate.core.objects import Obj
from donegate.k8s import extra_fields as search

_RULE = "matches/extra-field"


def extra_fields(obj: Obj, fields: Obj, left: Collection[str]) -> CheckResult:
    """`left` are the fields that the goal's own write was not going to remove."""
    results: dict[str, CheckResult] = {}
    for extra in search.extra_fields(obj, fields):
        # Controllers fill in many objects, but a change to what a pod runs is worth a look.
        if extra.origin == "other" and "containers" not in extra.path:
            continue
        field = dotted(extra.path)
        found = f"{as_json(extra.value)}, set by {extra.manager}"
        if extra.is_tolerated or extra.origin == "other" or field in left:
            found = f"{field} is not in the manifest: {found}"
            results.setdefault(field, warning(_RULE, obj, field, "unset", found))
        else:
            result = broken(_RULE, obj, field, "unset", found, may_be_applied_soon=True)
            reason = f"{named(obj)}: {field} was set by {extra.manager}, but is not in the manifest"
            results[field] = replace(result, reason=reason)
    return all_of(list(results.values()))
