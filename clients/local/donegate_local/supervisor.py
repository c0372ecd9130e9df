"""Restarts the local NATS server once a full disk has space again. Its clients reconnect by themselves."""

import asyncio
import logging
import shutil
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import NoReturn, Self

from donegate.bus.connection import Bus
from donegate.bus.health import StorageFull, is_out_of_space
from donegate.core.concurrency import stop
from donegate.errors import Unavailable
from donegate_local.nats_server import MIN_FREE_TO_START, Access, nats_server
from donegate_local.processes import Child

log = logging.getLogger(__name__)

_CHECK_INTERVAL = 1
# Less than it takes to start, so that a disk near the limit does not cause a restart after each check.
_FULL_BELOW = MIN_FREE_TO_START // 4


class Supervisor:
    def __init__(self, folder: Path, jurors: Iterable[str]) -> None:
        self._folder = folder
        self._jurors = tuple(jurors)
        self._running = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self.access, self._server = await self._start()
        self._task = asyncio.create_task(self._supervise())
        return self

    async def __aexit__(self, *_: object) -> None:
        await stop(self._task)
        await self._running.aclose()

    async def watch(self) -> NoReturn:
        """Raises when the server has stopped permanently."""
        await asyncio.shield(self._task)

    async def _start(self) -> tuple[Access, Child]:
        return await self._running.enter_async_context(nats_server(self._folder, self._jurors))

    async def _supervise(self) -> NoReturn:
        while True:
            await self._until_disk_is_full()
            log.error(
                "The disk that holds %s is full, so nothing can be stored. "
                "Work resumes when you free some space.",
                self._folder,
            )
            await self._restart_when_there_is_space()
            log.warning("The disk has space again, and work resumes.")

    async def _until_disk_is_full(self) -> None:
        """Waits for a full disk. The health check also detects one that was full only briefly."""
        async with AsyncExitStack() as exits:
            bus = None
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CHECK_INTERVAL):
                        await self._server.process.wait()
                if self._free() < _FULL_BELOW:
                    return
                if self._server.process.returncode is not None:
                    await self._server.watch()
                with suppress(Unavailable):
                    if bus is None:
                        bus = await Bus.open(self.access.url("admin"), service="admin")
                        await exits.enter_async_context(bus)
                    if is_out_of_space(await bus.server_problem() or ""):
                        return

    async def _restart_when_there_is_space(self) -> None:
        """Restarts the server once there is space. It runs until then, so goals can still be read."""
        while True:
            if self._free() >= MIN_FREE_TO_START:
                await self._running.aclose()
                with suppress(StorageFull):
                    access, self._server = await self._start()
                    break
            await asyncio.sleep(_CHECK_INTERVAL)
        if access.port != self.access.port:
            raise Unavailable(f"another program took port {self.access.port} while nats-server restarted")

    def _free(self) -> int:
        return shutil.disk_usage(self._folder).free
