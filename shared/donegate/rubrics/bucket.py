"""A JetStream key-value bucket. Reads go to the leader, because a replica's may be stale."""

from collections.abc import AsyncIterator

from donegate.bus import stored
from donegate.bus.connection import Bus, JetStreamError
from donegate.core.objects import Data, dig


class Bucket:
    def __init__(self, bus: Bus, name: str) -> None:
        self._bus = bus
        self._stream = f"KV_{name}"
        self._prefix = f"$KV.{name}."

    async def get(self, key: str) -> tuple[bytes, int]:
        """The value and its revision. The value is empty where the key is missing or deleted."""
        message = await stored.last(self._bus, self._stream, self._prefix + key)
        return (message.data, message.sequence) if message else (b"", 0)

    async def put(self, key: str, value: Data) -> None:
        await self._bus.store(self._prefix + key, value.model_dump_json().encode())

    async def replace(self, key: str, value: Data, revision: int) -> int | None:
        """The new revision, or None if someone else has written since `revision`."""
        headers = {"Nats-Expected-Last-Subject-Sequence": str(revision)}
        try:
            return await self._bus.store(self._prefix + key, value.model_dump_json().encode(), headers)
        except JetStreamError as error:
            if error.is_conflict:
                return None
            raise

    async def keys(self, pattern: str) -> list[str]:
        counts = await subject_counts(self._bus, self._stream, self._prefix + pattern)
        return sorted(subject.removeprefix(self._prefix) for subject in counts)

    async def history(self, key: str) -> AsyncIterator[bytes]:
        async for message in stored.scan(self._bus, self._stream, self._prefix + key, bulk=False):
            if message.data:
                yield message.data


async def subject_counts(bus: Bus, stream: str, pattern: str) -> dict[str, int]:
    info = await bus.call(f"STREAM.INFO.{stream}", {"subjects_filter": pattern})
    counts: dict[str, int] = dig(info, "state", "subjects", default={})
    return counts
