"""Progress messages and errors for downloads."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from donegate.errors import Unavailable


class UnsupportedPlatform(Unavailable):
    """No build exists for this system, so trying again will not help."""


@asynccontextmanager
async def progress(what: str) -> AsyncIterator[None]:
    """Prints progress as whole lines, which stay readable in a log and when downloads overlap."""
    started = time.monotonic()

    async def remind() -> None:
        while True:
            await asyncio.sleep(5)
            _say(f"◎ Still fetching {what}: {time.monotonic() - started:.0f} s")

    _say(f"► Fetching {what}")
    reminder = asyncio.create_task(remind())
    try:
        yield
    finally:
        reminder.cancel()
    _say(f"✔ Fetched {what} in {time.monotonic() - started:.0f} s")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
