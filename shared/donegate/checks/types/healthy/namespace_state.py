"""What goes on around an object, in its namespace. Each is worked out once for a whole check."""

from datetime import datetime

from donegate.checks.context import CheckContext
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import condition, controller, is_terminating, is_true, moment
from donegate.k8s.references import uses


def events_about(obj: Obj, scene: CheckContext) -> list[Obj]:
    return scene.survey(_events, _namespace(obj)).get(obj["metadata"].get("uid", ""), [])


def _events(scene: CheckContext, namespace: str) -> dict[str, list[Obj]]:
    by_uid: dict[str, list[Obj]] = {}
    for event in scene.find("Event", namespace, None, "v1"):
        by_uid.setdefault(dig(event, "involvedObject", "uid"), []).append(event)
    return by_uid


def another_came_up_since(then: datetime, pod: Obj, scene: CheckContext) -> bool:
    """Whether a pod of another workload became ready. Those that crash themselves do not count."""
    return any(
        at >= then and owner != _owner(pod) for at, owner in scene.survey(_latest_arrivals, _namespace(pod))
    )


def _latest_arrivals(scene: CheckContext, namespace: str) -> list[tuple[datetime, str]]:
    latest: dict[str, datetime] = {}
    for pod in scene.find("Pod", namespace, None, "v1"):
        if is_true(pod, "Ready") and restarts(pod) < 2:
            at = moment(condition(pod, "Ready").get("lastTransitionTime"))
            latest[_owner(pod)] = max(at, latest.get(_owner(pod), at))
    # Of any two, one is another workload's.
    return sorted((at, owner) for owner, at in latest.items())[-2:]


def restarts(pod: Obj) -> int:
    return sum(
        status.get("restartCount", 0) for status in dig(pod, "status", "containerStatuses", default=())
    )


def room_is_being_made(pod: Obj, scene: CheckContext) -> bool:
    return scene.survey(_any_terminating, _namespace(pod))


def _any_terminating(scene: CheckContext, namespace: str) -> bool:
    return any(map(is_terminating, scene.find("Pod", namespace, None, "v1")))


def has_consumer(claim: Obj, scene: CheckContext) -> bool:
    return claim["metadata"]["name"] in scene.survey(_claims_in_use, _namespace(claim))


def _claims_in_use(scene: CheckContext, namespace: str) -> set[str]:
    used = (use for pod in scene.find("Pod", namespace, None, "v1") for use in uses(pod.get("spec") or {}))
    return {use.name for use in used if use.kind == "PersistentVolumeClaim"}


def _owner(pod: Obj) -> str:
    return str((controller(pod) or pod["metadata"])["name"])


def _namespace(obj: Obj) -> str:
    return str(obj["metadata"].get("namespace", ""))
