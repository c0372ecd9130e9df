"""Locks between processes. The kernel releases them when their holder dies."""

import asyncio
import fcntl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path


@asynccontextmanager
async def locked(path: Path, *, or_raise: Exception | None = None) -> AsyncIterator[None]:
    """Takes the lock. If it is held, raises `or_raise`, or waits if that is None."""
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if or_raise:
                    raise or_raise from None
                await asyncio.sleep(0.05)
        yield
