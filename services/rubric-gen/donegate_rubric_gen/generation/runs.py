"""What replicas share about runs: who is running, when the next is due, and what the last file held."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from donegate.bus.connection import Bus
from donegate.core.objects import Data
from donegate.core.payloads import parse
from donegate.errors import Refused, Unavailable
from donegate.rubrics.bucket import Bucket
from donegate.rubrics.mining.summary import AuditSummary


class _Moment(Data):
    at: float


class _File(Data):
    read_at: float
    census: AuditSummary


class Runs:
    def __init__(self, bus: Bus, lease: float) -> None:
        self._bucket = Bucket(bus, "RUBRIC_RUNS")
        self._lease = lease

    async def alone[T](self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Runs `work` while no other replica runs any. It is stopped if the lease is lost."""
        revision: int | None = await self._acquire()
        task = asyncio.create_task(work())
        try:
            while revision and not (await asyncio.wait([task], timeout=self._lease / 3))[0]:
                revision = await self._hold(revision, self._lease)
            if not revision:
                raise Unavailable("another replica took over this run")
            return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])
            if revision:
                with suppress(Unavailable):
                    await self._hold(revision, 0)

    async def last_scheduled(self) -> float:
        return (await self._moment("scheduled"))[0]

    async def note_scheduled(self) -> None:
        await self._bucket.put("scheduled", _Moment(at=time.time()))

    async def last_file(self, window: float) -> AuditSummary | None:
        value, _ = await self._bucket.get("file")
        file = parse(_File, value) if value else None
        return file.census if file and file.read_at > time.time() - window else None

    async def note_file(self, census: AuditSummary) -> None:
        await self._bucket.put("file", _File(read_at=time.time(), census=census))

    async def _acquire(self) -> int:
        """Waits long enough for the lease of a killed replica to run out."""
        deadline = time.monotonic() + self._lease * 1.5
        overdue = False
        while not overdue:
            overdue = time.monotonic() > deadline
            until, revision = await self._moment("lease")
            if until <= time.time() and (taken := await self._hold(revision, self._lease)):
                return taken
            await asyncio.sleep(min(self._lease / 10, 0.25))
        raise Refused("rubrics are being generated already: try again when that run has ended", code="busy")

    async def _hold(self, revision: int, seconds: float) -> int | None:
        return await self._bucket.replace("lease", _Moment(at=seconds and time.time() + seconds), revision)

    async def _moment(self, key: str) -> tuple[float, int]:
        value, revision = await self._bucket.get(key)
        return parse(_Moment, value).at if value else 0, revision
