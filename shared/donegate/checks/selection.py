"""Which objects a check is about, and how their judgements add up."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from donegate.checks.cluster_view import CheckResult, NoSuchKind, NotRecorded, each
from donegate.checks.context import CheckContext
from donegate.checks.probes import KindProbe
from donegate.checks.results import all_of, any_of, waiting
from donegate.core.objects import Obj, Ref, dig
from donegate.criteria.check_types import ObjectTarget, Selection
from donegate.criteria.outcomes import Finding
from donegate.k8s.fields import controller, is_terminating, is_true, labels
from donegate.k8s.selectors import parse_selector, selects
from donegate.k8s.write_times import edition

_NOT_ARRIVED = "the change has not arrived yet"


def lookup(target: ObjectTarget, scene: CheckContext) -> list[Obj]:
    """Everything that the target names, whatever its state."""
    if target.name is None:
        selector = parse_selector(target.selector or "")
        return scene.find(target.kind, target.namespace, selector, target.api_version)
    found = scene.get(target.kind, target.namespace, target.name, target.api_version)
    return [found] if found else []


def select(target: ObjectTarget, scene: CheckContext) -> list[Obj]:
    """The objects that count. Leftovers neither vouch for a selector nor spoil it."""
    found = lookup(target, scene)
    if target.name is None:
        found = [obj for obj in found if not is_leftover(obj)]
    if scene.ask(KindProbe(target.kind, target.api_version))[:2] != ("batch/v1", "Job"):
        return found
    names = {job["metadata"]["name"] for job in found}
    expired = (job for job in scene.expired_jobs(target.namespace) if job["metadata"]["name"] not in names)
    return found + [job for job in expired if _fits(target, job["metadata"]["name"], labels(job))]


def is_leftover(obj: Obj) -> bool:
    if obj["kind"] == "Pod" and dig(obj, "status", "phase") in ("Succeeded", "Failed"):
        replaced = controller(obj).get("kind") not in (None, "Job")
        if replaced or dig(obj, "status", "reason") == "Evicted":
            return True
    return is_terminating(obj) and not _has_completed(obj)


def _has_completed(obj: Obj) -> bool:
    return obj["kind"] == "Job" and is_true(obj, "Complete")


def is_target(target: ObjectTarget, ref: Ref, its_labels: Mapping[str, str], scene: CheckContext) -> bool:
    if not _fits(target, ref.name, its_labels) or ref.namespace not in (None, target.namespace):
        return False
    try:
        kind = scene.ask(KindProbe(target.kind, target.api_version))
    except NoSuchKind:
        return target.kind == ref.kind
    return (kind.group, kind.kind) == (ref.group, ref.kind)


def _fits(target: ObjectTarget, name: str, its_labels: Mapping[str, str]) -> bool:
    return target.name == name if target.name else selects(parse_selector(target.selector or ""), its_labels)


def describe(target: ObjectTarget, scene: CheckContext) -> str:
    try:
        resource = scene.ask(KindProbe(target.kind, target.api_version))
        kind, namespace = resource.kind, target.namespace if resource.namespaced else None
    except NoSuchKind, NotRecorded:
        kind, namespace = target.kind, target.namespace
    if target.name:
        return f"{kind} {namespace}/{target.name}" if namespace else f"{kind} {target.name}"
    return " ".join(filter(None, (kind, target.selector, namespace and f"in {namespace}")))


def judge_selection(
    check: Selection, scene: CheckContext, judge: Callable[[Obj], CheckResult]
) -> tuple[CheckResult, list[Obj]]:
    try:
        objects = select(check, scene)
    except (NoSuchKind, NotRecorded) as error:
        return missing(describe(check, scene), str(error)), []
    if not objects:
        return missing(describe(check, scene), "not found" if check.name else "nothing matches"), []
    if check.count is not None and len(objects) != check.count:
        what, found = describe(check, scene), f"{len(objects)} match, not {check.count}"
        finding = Finding(object=what, field="count", wanted=str(check.count), found=str(len(objects)))
        return CheckResult("waiting", f"{what}: {found}", (finding,)), objects
    judgements = each(objects, lambda obj: _not_current(obj, scene) or judge(obj))
    if len(judgements) == 1:
        return judgements[0], objects
    if check.match == "any":
        return any_of(judgements), objects
    whole = all_of(judgements, f"holds for all {len(objects)} of {describe(check, scene)}")
    # One match may be broken only until another, which is still starting, is up.
    is_moving = any(judgement.state == "waiting" for judgement in judgements)
    return replace(whole, state="waiting") if is_moving else whole, objects


def missing(what: str, found: str = "not found") -> CheckResult:
    finding = Finding(object=what, wanted="exists", found=found)
    return CheckResult("broken", f"{what}: {found}", (finding,), may_arrive=True)


def _not_current(obj: Obj, scene: CheckContext) -> CheckResult | None:
    if is_terminating(obj) and not _has_completed(obj):
        going = waiting(obj, "metadata.deletionTimestamp", "unset", "it is being deleted")
        return replace(going, state="broken", may_arrive=True)
    uid = obj["metadata"].get("uid", "")
    if (outgoing := scene.goal.context.outgoing.get(uid)) and outgoing == edition(obj):
        return waiting(obj, "", "a new spec or new data", _NOT_ARRIVED)
    # Lists are consistent, but a caching proxy in front of the API server need not be.
    written = scene.goal.written_versions.get(uid)
    wanted, seen = written.resource_version if written else "", obj["metadata"].get("resourceVersion", "")
    if wanted.isdecimal() and seen.isdecimal() and int(seen) < int(wanted):
        return waiting(obj, "metadata.resourceVersion", f"{wanted} or later", _NOT_ARRIVED)
    return None
