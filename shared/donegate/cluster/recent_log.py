"""Reads the end of a container's log, masked, with the time of each line."""

from collections import deque
from contextlib import suppress
from datetime import datetime

from donegate.cluster import related_secrets
from donegate.cluster.api import Api, raise_for_status
from donegate.core.masking.text import mask_text
from donegate.core.objects import Obj
from donegate.k8s.kinds import POD

# When the log was read, by the cluster's clock, and each line with the time at which the node got it.
type TimedLog = tuple[datetime, list[tuple[datetime, str]]]

_LINES = 500
_KEPT_BYTES = 256 << 10
_READ_BYTES = 16 << 20


async def recent_log(api: Api, namespace: str, pod: str, container: str) -> TimedLog:
    found = await api.get(POD, namespace, pod)
    params: Obj = {
        "container": container,
        "timestamps": "true",
        "tailLines": _LINES,
        "limitBytes": _READ_BYTES,
    }
    path = POD.path(namespace, pod) + "/log"
    chunks: deque[bytes] = deque()
    size = 0
    async with api.open("GET", path, params=params, accept="*/*", stream=True) as response:
        await raise_for_status(response)
        read_at = api.clock.now()
        async for chunk in response.content.iter_any():
            chunks.append(chunk)
            size += len(chunk)
            while size - len(chunks[0]) > _KEPT_BYTES:
                size -= len(chunks.popleft())
    times, lines = [], []
    # A line that was cut could hold half a secret. At the start it has no time, and at the end no newline.
    for line in b"".join(chunks).decode(errors="replace").split("\n")[:-1]:
        stamp, _, text = line.partition(" ")
        with suppress(ValueError):
            times.append(datetime.strptime(stamp[:19] + "Z", "%Y-%m-%dT%H:%M:%S%z"))
            lines.append(text)
    known = await related_secrets.secrets_of(api, [found] if found and lines else [])
    masked = mask_text("\n".join(lines), known).split("\n")
    # A masked value may have had several lines, so the times are matched from the end.
    return read_at, list(zip(reversed(times), reversed(masked), strict=False))[::-1]
