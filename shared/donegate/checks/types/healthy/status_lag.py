"""How old a pod's status is. A busy kubelet sends statuses from one queue, long after it dated them."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from donegate.core.objects import Obj, dig
from donegate.k8s.fields import condition, created, moment

# Timestamps are whole seconds, so this much is rounding.
_PROMPT = timedelta(seconds=2)
# A write this long after the pod became steady was about something that has no date of its own.
_UNRELATED = timedelta(minutes=5)
# While a node's queue grows, the next status takes several times as long as the last.
_GROWTH = 3
_LONGEST_QUEUE = timedelta(seconds=60)
_SERVING = ("initContainerStatuses", "containerStatuses")
_CONTAINER_STATUSES: Obj = {"f:status": {"f:containerStatuses": {}}}


def steady_since(pod: Obj) -> datetime:
    starts = (moment(dig(state, "running", "startedAt")) for state in _states(pod, *_SERVING))
    return max(moment(condition(pod, "Ready").get("lastTransitionTime")), created(pod), *starts)


def status_lag(pod: Obj) -> timedelta:
    """For how long a crash may go unreported, judging by how late the node's last report was."""
    if not (writes := node_writes(pod)):
        return timedelta()
    late = max(moment(write.get("time")) for write in writes) - _dated(pod)
    return late + min(_GROWTH * late, _LONGEST_QUEUE) if _PROMPT < late < _UNRELATED else timedelta()


def _dated(pod: Obj) -> datetime:
    """The last report on a steady pod may be about a debugging container."""
    dates = (
        dig(state, "running", "startedAt") or dig(state, "terminated", "finishedAt")
        for state in _states(pod, "ephemeralContainerStatuses")
    )
    return max([steady_since(pod), *map(moment, dates)])


def _states(pod: Obj, *sections: str) -> Iterator[Obj]:
    statuses = (status for section in sections for status in dig(pod, "status", section, default=()))
    return (status.get("state") or {} for status in statuses)


def node_writes(pod: Obj) -> list[Obj]:
    """The node's managedFields, cut to what tells them apart. Their manager's name varies by distribution."""
    return [
        {"time": entry.get("time"), "fieldsV1": _CONTAINER_STATUSES}
        for entry in pod["metadata"].get("managedFields") or ()
        if dig(entry, "fieldsV1", "f:status", "f:containerStatuses") is not None
    ]
