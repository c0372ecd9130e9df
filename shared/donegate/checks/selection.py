"""Selects the objects of a check's target, and combines their results."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from donegate.checks.cluster_view import NoSuchKind, NotRecorded, gather
from donegate.checks.context import CheckContext
from donegate.checks.removed_jobs import removed_job
from donegate.checks.results import CheckResult, all_of, any_of, broken, waiting, warning, with_root
from donegate.core.objects import Obj, Ref, dig
from donegate.criteria.check_types import Healthy, ObjectTarget, Selection
from donegate.k8s.fields import controller, is_finished, is_terminating, labels
from donegate.k8s.selectors import parse_selector, selects
from donegate.k8s.write_times import content_version

TARGET_NOT_FOUND = "target/not-found"
_NOT_ARRIVED = "the change has not been applied yet"


def lookup(target: ObjectTarget, context: CheckContext) -> list[Obj]:
    """Returns every object that the target matches, in any state."""
    if target.name is None:
        selector = parse_selector(target.selector or "")
        matches = context.find(target.kind, target.namespace, selector, target.api_version)
        # The Jobs of `job` checks, and their pods, are no part of what is being checked.
        if own := context.goal.check_jobs:
            return [
                obj
                for obj in matches
                if obj["metadata"].get("uid") not in own and controller(obj).get("uid") not in own
            ]
        return matches
    found = context.get(target.kind, target.namespace, target.name, target.api_version)
    return [found] if found else []


def select(target: ObjectTarget, context: CheckContext) -> list[Obj]:
    """Returns the objects to check. A selector skips terminating objects, and evicted or replaced pods."""
    found = lookup(target, context)
    if target.name is None:
        found = [obj for obj in found if not is_obsolete(obj)]
    kind = context.kind(target.kind, target.api_version)
    if (kind.api_version, kind.kind) != ("batch/v1", "Job"):
        return found
    names = {job["metadata"]["name"] for job in found}
    expired = (job for job in context.expired_jobs(target.namespace) if job["metadata"]["name"] not in names)
    # A selector does not match the old runs that a CronJob has deleted.
    expired = (job for job in expired if target.name or controller(job).get("kind") != "CronJob")
    return found + [job for job in expired if _fits(target, job["metadata"]["name"], labels(job))]


def is_obsolete(obj: Obj) -> bool:
    if obj["kind"] == "Pod" and dig(obj, "status", "phase") in ("Succeeded", "Failed"):
        replaced = controller(obj).get("kind") not in (None, "Job")
        if replaced or dig(obj, "status", "reason") == "Evicted":
            return True
    return _is_being_deleted(obj)


def _is_being_deleted(obj: Obj) -> bool:
    """Returns whether the object is terminating. A finished Job still counts while its TTL deletes it."""
    return is_terminating(obj) and not (obj["kind"] == "Job" and is_finished(obj))


def is_target(target: ObjectTarget, ref: Ref, obj_labels: Mapping[str, str], context: CheckContext) -> bool:
    if not _fits(target, ref.name, obj_labels) or ref.namespace not in (None, target.namespace):
        return False
    try:
        kind = context.kind(target.kind, target.api_version)
    except NoSuchKind:
        return target.kind == ref.kind
    return (kind.group, kind.kind) == (ref.group, ref.kind)


def _fits(target: ObjectTarget, name: str, obj_labels: Mapping[str, str]) -> bool:
    return target.name == name if target.name else selects(parse_selector(target.selector or ""), obj_labels)


def target_key(target: ObjectTarget) -> str:
    """Returns the key under which a baseline stores this target."""
    return f"{target.api_version or ''}|{target.kind}|{target.namespace}|{target.name or target.selector}"


def describe(target: ObjectTarget, context: CheckContext) -> str:
    try:
        resource = context.kind(target.kind, target.api_version)
        kind, namespace = resource.kind, target.namespace if resource.namespaced else None
    except NoSuchKind, NotRecorded:
        kind, namespace = target.kind, target.namespace
    if target.name:
        return f"{kind} {namespace}/{target.name}" if namespace else f"{kind} {target.name}"
    return " ".join(filter(None, (kind, target.selector, namespace and f"in {namespace}")))


def for_each_object[Model: Selection](
    check_object: Callable[[Obj, Model, CheckContext], CheckResult],
) -> Callable[[Model, CheckContext], CheckResult]:
    """Turns a check of one object into a check of a target, with its `selector`, `count` and `match`."""

    def run(check: Model, context: CheckContext) -> CheckResult:
        try:
            objects = select(check, context)
        except (NoSuchKind, NotRecorded) as error:
            if check.optional and isinstance(error, NotRecorded):
                return _absent(check, context)
            return missing(describe(check, context), str(error))
        if not objects and (ending := removed_job(check, context)):
            return ending
        if not objects and check.optional:
            return _absent(check, context)
        if not objects:
            return missing(describe(check, context), "not found" if check.name else "nothing matches")
        if check.count is not None and len(objects) != check.count:
            found = f"{len(objects)} match, not {check.count}"
            result = waiting("target/count", describe(check, context), "count", str(check.count), found)
            return replace(result, objects=objects)
        results = gather(objects, lambda obj: _not_current(obj, context) or check_object(obj, check, context))
        return replace(_combine(results, check, context), objects=objects)

    return run


def _absent(check: Selection, context: CheckContext) -> CheckResult:
    name = describe(check, context)
    why = f"{name}: it is absent, and nothing shows whether it was deployed and then removed"
    result = CheckResult("ok", f"{name} is absent, which is allowed", not_exercised=(why,))
    if isinstance(check, Healthy) and name.startswith("Job "):
        found = "is absent, and no event shows that it finished. It may never have run"
        return replace(result, warnings=warning("healthy/job-absent", name, "", "Complete", found).warnings)
    return result


def _combine(results: list[CheckResult], check: Selection, context: CheckContext) -> CheckResult:
    if len(results) == 1:
        return results[0]
    if check.match == "any":
        return any_of(results)
    combined = all_of(results, f"holds for all {len(results)} of {describe(check, context)}")
    # A broken object may recover when another, which is still starting, becomes ready.
    return replace(combined, state="waiting") if any(r.state == "waiting" for r in results) else combined


def missing(what: str, found: str = "not found") -> CheckResult:
    return with_root(broken(TARGET_NOT_FOUND, what, "", "exists", found, may_be_applied_soon=True), what)


def _not_current(obj: Obj, context: CheckContext) -> CheckResult | None:
    if _is_being_deleted(obj):
        field = "metadata.deletionTimestamp"
        return broken(
            "target/terminating", obj, field, "unset", "it is being deleted", may_be_applied_soon=True
        )
    uid = obj["metadata"].get("uid", "")
    outgoing = context.goal.recorded.outgoing.get(uid)
    if outgoing and outgoing == content_version(obj):
        return waiting("target/outdated", obj, "", "a new spec or new data", _NOT_ARRIVED)
    # Lists are consistent, but a caching proxy in front of the API server need not be.
    written = context.goal.written_versions.get(uid)
    wanted, seen = written.resource_version if written else "", obj["metadata"].get("resourceVersion", "")
    if wanted.isdecimal() and seen.isdecimal() and int(seen) < int(wanted):
        return waiting("target/outdated", obj, "metadata.resourceVersion", f"{wanted} or later", _NOT_ARRIVED)
    return None
