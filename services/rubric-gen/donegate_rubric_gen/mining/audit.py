"""Reads the audit stream: every row of the window for generation, and only counts for coverage."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta

from donegate.bus import stored
from donegate.bus.connection import Bus
from donegate.rubrics.bucket import subject_counts
from donegate.rubrics.mining.clustering import Clustering
from donegate.rubrics.records import parse_json
from donegate.rubrics.rows import AuditRow, as_row

_STREAM = "AUDIT"
_EVERYTHING = "donegate.audit.>"
_SUBJECTS_COUNTED = 1000


async def cluster_window(bus: Bus, window: float) -> Clustering:
    since = _start_of(window)
    clustering = Clustering(f"the audit stream since {since:%Y-%m-%d %H:%M} UTC", unit="message")
    # Without an end, a busy stream would never be finished.
    end = (await bus.call(f"STREAM.INFO.{_STREAM}"))["state"]["last_seq"]
    if not (first := await _first_since(bus, _EVERYTHING, since)):
        return clustering
    async for message in stored.scan(bus, _STREAM, _EVERYTHING, first[0].sequence - 1):
        if message.sequence > end:
            break
        record = parse_json(message.data)
        if isinstance(record, dict) and not record.get("timestamp") and not record.get("time"):
            record["time"] = message.headers.get("Nats-Time-Stamp")
        clustering.add(as_row(record, message.sequence))
    return clustering


async def count_window(bus: Bus, window: float) -> tuple[Counter[tuple[str, str]], int]:
    """Calls by (agent, action) on the busiest subjects, and in all. The server does the counting."""
    since = _start_of(window)
    counts: Counter[tuple[str, str]] = Counter()
    if not (everything := await _first_since(bus, _EVERYTHING, since)):
        return counts, 0
    for subject, _ in Counter(await subject_counts(bus, _STREAM, _EVERYTHING)).most_common(_SUBJECTS_COUNTED):
        if first := await _first_since(bus, subject, since):
            row = as_row(parse_json(first[0].data), first[0].sequence)
            if isinstance(row, AuditRow):
                counts[row.agent, row.action] += first[1]
    return counts, max(everything[1], counts.total())


def _start_of(window: float) -> datetime:
    return datetime.now(UTC) - timedelta(seconds=window)


async def _first_since(bus: Bus, subject: str, since: datetime) -> tuple[stored.StoredMessage, int] | None:
    """The first message since then, and how many there are."""
    query = {"start_time": since.isoformat(), "next_by_subj": subject, "batch": 1}
    message = await bus.ask(f"{bus.api}.DIRECT.GET.{_STREAM}", json.dumps(query).encode())
    headers = message.headers or {}
    if "Status" in headers:
        return None
    first = stored.StoredMessage(subject, int(headers["Nats-Sequence"]), message.data, headers)
    return first, int(headers["Nats-Num-Pending"]) + 1
