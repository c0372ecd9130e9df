"""The `describe` tool: shows an object with its events, its pods and the logs of failing pods."""

import asyncio
from collections.abc import Awaitable

from donegate.cluster.reader import Reader
from donegate.core.objects import Obj, dig
from donegate.errors import DonegateError
from donegate.k8s.fields import containers, is_terminating, is_true
from donegate.k8s.kinds import EVENT, POD
from donegate.k8s.selectors import format_selector
from donegate.tools.get import as_yaml, get_or_raise
from donegate.tools.results import Arguments, paged, shortened

_PODS_LISTED, _PODS_EXAMINED, _EVENTS, _LOG_LINES = 10, 2, 10, 15
_SELECT_PODS = {"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "Service", "Rollout"}


class Describe(Arguments):
    kind: str
    name: str
    namespace: str | None = None


async def describe(reader: Reader, namespace: str, request: Describe) -> str:
    obj = await get_or_raise(
        reader, await reader.kind(request.kind), request.namespace or namespace, request.name
    )
    # Pods and events come first, so that a long object cannot push them off the first page.
    parts = await asyncio.gather(
        _or_error("Pods", _pods(reader, obj)), _or_error("Events", _events(reader, obj))
    )
    return paged("\n".join([*filter(None, parts), as_yaml(obj)]), request.page)


async def _or_error(title: str, part: Awaitable[str]) -> str:
    try:
        return await part
    except DonegateError as error:
        return f"# {title}: {error.message}"


async def _pods(reader: Reader, obj: Obj) -> str:
    selector = _selector(dig(obj, "spec", "selector", default={})) if obj["kind"] in _SELECT_PODS else ""
    if selector:
        pods = await reader.list(POD, obj["metadata"]["namespace"], selector=selector)
    elif obj["kind"] == "Pod":
        pods = [obj]
    else:
        return ""
    pods.sort(key=lambda pod: (not _is_healthy(pod), pod["metadata"]["creationTimestamp"]), reverse=True)
    failing = [pod for pod in pods if not _is_healthy(pod)]
    lines = [f"# Pods: {len(pods)}, {len(failing)} not ready", *map(_pod_line, pods[:_PODS_LISTED])]
    if len(pods) > _PODS_LISTED:
        lines.append(f"… and {len(pods) - _PODS_LISTED} more")
    for pod in failing[:_PODS_EXAMINED]:
        if pod is not obj:
            lines.append(await _or_error("Events", _events(reader, pod)))
        lines += [await _or_error("Log", _log(reader, pod, status)) for _, status in containers(pod)]
    return "\n".join(filter(None, lines))


def _selector(selector: Obj) -> str:
    """Format a label selector. A Service's selector is a plain map of labels."""
    structured = selector.keys() & {"matchLabels", "matchExpressions"}
    return format_selector(selector if structured else {"matchLabels": selector})


def _is_healthy(pod: Obj) -> bool:
    return is_true(pod, "Ready") or dig(pod, "status", "phase") == "Succeeded"


def _pod_line(pod: Obj) -> str:
    phase = "Terminating" if is_terminating(pod) else dig(pod, "status", "phase")
    parts = [f"{pod['metadata']['name']} {phase}"]
    for _, status in containers(pod):
        text = f"{status['name']}: {'ready' if status.get('ready') else _state(status.get('state'))}"
        if status.get("restartCount"):
            text += f", {status['restartCount']} restarts, last {_state(status.get('lastState'))}"
        parts.append(text)
    return "; ".join(parts)


def _state(state: Obj | None) -> str:
    name, details = next(iter((state or {"unknown": {}}).items()))
    code = f"exit {details['exitCode']}" if "exitCode" in details else None
    words = ["running, not ready" if name == "running" else details.get("reason", name), code]
    return " ".join(filter(None, [*words, details.get("message")]))


async def _log(reader: Reader, pod: Obj, status: Obj) -> str:
    previous = bool(status.get("restartCount")) and "terminated" not in status.get("state", {})
    never_ran = "waiting" in status.get("state", {}) and not dig(status, "lastState", "terminated")
    if status.get("ready") or never_ran:
        return ""
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    text = await reader.logs(
        namespace,
        name,
        container=status["name"],
        previous=previous,
        tail_lines=_LOG_LINES,
        limit_bytes=1 << 18,
    )
    title = f"# {'Previous log' if previous else 'Log'} of {name}, {status['name']}"
    return "\n".join([title, *(shortened(line, 300) for line in text.splitlines()[-_LOG_LINES:])])


async def _events(reader: Reader, obj: Obj) -> str:
    metadata = obj["metadata"]
    # The kubelet writes a node's name where its uid belongs.
    match = (
        f"kind=Node,involvedObject.name={metadata['name']}"
        if obj["kind"] == "Node"
        else f"uid={metadata['uid']}"
    )
    events = await reader.list(
        EVENT, metadata.get("namespace", "default"), field_selector=f"involvedObject.{match}"
    )
    events.sort(key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "")
    lines = [
        shortened(
            f"{event.get('type')} {event.get('reason')} x{event.get('count') or 1}: {event.get('message')}"
        )
        for event in events[-_EVENTS:]
    ]
    return "\n".join([f"# Events of {obj['kind']} {metadata['name']}: {len(events)}", *lines])
