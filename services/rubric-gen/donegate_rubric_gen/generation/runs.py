"""Stores what rubric-gen's replicas share: the run lock, the last run's time and the last file's summary."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from donegate.bus.bucket import Bucket
from donegate.bus.connection import Bus
from donegate.core.concurrency import run_shielded
from donegate.core.lease import renewing
from donegate.core.objects import Data
from donegate.core.payloads import parse
from donegate.core.retry import Retry
from donegate.errors import Refused, Unavailable
from donegate.rubrics.mining.summary import AuditSummary


class _Timestamp(Data):
    at: float


class _FileSummary(Data):
    read_at: float
    census: AuditSummary


class RunStore:
    def __init__(self, bus: Bus, lease: float) -> None:
        self._bucket = Bucket(bus, "RUBRIC_RUNS")
        self._lease = lease

    @asynccontextmanager
    async def lock(self) -> AsyncIterator[None]:
        """Holds a lease that keeps other runs out. The block is cancelled if the lease is lost."""
        revision = await self._acquire()

        async def renew() -> None:
            nonlocal revision
            renewed = await self._write_lease(revision, time.time() + self._lease)
            if renewed is None:
                raise Unavailable("another replica took over this run")
            revision = renewed

        try:
            # A renewal that was cancelled halfway would leave no revision to release.
            async with renewing(lambda: run_shielded(renew(), timeout=1), self._lease / 3):
                yield
        finally:
            with suppress(Unavailable):
                await self._write_lease(revision, 0)

    async def last_scheduled(self) -> float:
        return (await self._read_time("scheduled"))[0]

    async def record_scheduled(self) -> None:
        await self._bucket.put("scheduled", _Timestamp(at=time.time()))

    async def last_file(self, window: float) -> AuditSummary | None:
        value, _ = await self._bucket.get("file")
        file = parse(_FileSummary, value) if value else None
        return file.census if file and file.read_at > time.time() - window else None

    async def record_file(self, summary: AuditSummary) -> None:
        await self._bucket.put("file", _FileSummary(read_at=time.time(), census=summary))

    async def _acquire(self) -> int:
        """Takes the lease. Waits long enough for that of a killed replica to expire."""
        retry = Retry(timeout=self._lease * 1.5, delay=min(self._lease / 10, 0.25))
        while True:
            expires_at, revision = await self._read_time("lease")
            if expires_at <= time.time():
                acquired = await self._write_lease(revision, time.time() + self._lease)
                if acquired:
                    return acquired
            if not await retry.wait():
                raise Refused(
                    "rubrics are being generated already: try again when that run ends", code="busy"
                )

    async def _write_lease(self, revision: int, expires_at: float) -> int | None:
        return await self._bucket.put("lease", _Timestamp(at=expires_at), revision)

    async def _read_time(self, key: str) -> tuple[float, int]:
        value, revision = await self._bucket.get(key)
        return parse(_Timestamp, value).at if value else 0, revision
