"""Estimates the delay of the kubelet's status updates. A busy kubelet queues them."""

from datetime import datetime, timedelta

from donegate.core.objects import Obj, dig
from donegate.k8s.fields import condition, containers, created, parse_time

# Timestamps are whole seconds, so this much is rounding.
_ROUNDING = timedelta(seconds=2)
# A status write this long after the pod became steady is about something else.
_UNRELATED = timedelta(minutes=5)
# While a node's queue grows, the next status takes several times as long as the last.
_GROWTH = 3
_LONGEST_QUEUE = timedelta(seconds=60)

_CONTAINER_STATUSES: Obj = {"f:status": {"f:containerStatuses": {}}}


def steady_since(pod: Obj) -> datetime:
    starts = (parse_time(dig(status, "state", "running", "startedAt")) for _, status in containers(pod))
    return max(parse_time(condition(pod, "Ready").get("lastTransitionTime")), created(pod), *starts)


def status_lag(pod: Obj) -> timedelta:
    """Returns how long a crash may go unreported, based on the delay of the last status update."""
    if not (writes := kubelet_writes(pod)):
        return timedelta()
    late = max(parse_time(write.get("time")) for write in writes) - _latest_timestamp(pod)
    return late + min(_GROWTH * late, _LONGEST_QUEUE) if _ROUNDING < late < _UNRELATED else timedelta()


def _latest_timestamp(pod: Obj) -> datetime:
    """Returns the latest timestamp in the status. It may be that of an ephemeral container."""
    states = (status.get("state") for status in dig(pod, "status", "ephemeralContainerStatuses", default=()))
    dates = (dig(state, "running", "startedAt") or dig(state, "terminated", "finishedAt") for state in states)
    return max([steady_since(pod), *map(parse_time, dates)])


def kubelet_writes(pod: Obj) -> list[Obj]:
    """Returns the kubelet's managedFields entries, found by content since the manager's name varies."""
    return [
        {"time": entry.get("time"), "fieldsV1": _CONTAINER_STATUSES}
        for entry in pod["metadata"].get("managedFields") or ()
        if dig(entry, "fieldsV1", "f:status", "f:containerStatuses") is not None
    ]
