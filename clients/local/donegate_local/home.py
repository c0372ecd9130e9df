"""One process at a time runs the stack of a DONEGATE_HOME. The others attach to it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from donegate.errors import Refused
from donegate_local.locks import locked
from donegate_local.private import write_private

SANDBOX_CONTEXT = "donegate-sandbox"


def sandbox_folder(home: Path) -> Path:
    return home / "sandbox"


@dataclass(frozen=True)
class StackInfo:
    """What the process that holds the lock says once its stack is ready."""

    # Started by a command for its own duration, and not by `up`.
    temporary: bool
    sandbox: bool = False


Announce = Callable[[StackInfo], None]


class _Taken(Exception):
    pass


@asynccontextmanager
async def held(home: Path) -> AsyncIterator[Announce]:
    """Waits for a temporary stack to end, but not for `up`."""
    while True:
        async with held_or_notice(home) as found:
            if not isinstance(found, StackInfo):
                yield found
                return
        if not found.temporary:
            raise Refused(f"`donegate up` is already running in {home}; set DONEGATE_HOME to run another")
        await asyncio.sleep(0.1)


@asynccontextmanager
async def held_or_notice(home: Path) -> AsyncIterator[Announce | StackInfo]:
    """The lock, with the means to announce a stack; or the notice of the stack that is running."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = home / "running.json"
    async with AsyncExitStack() as exits:
        while not await _try_lock(home, exits):
            if notice := _read(path):
                yield notice
                return
            await asyncio.sleep(0.05)
        path.unlink(missing_ok=True)
        exits.callback(path.unlink, missing_ok=True)
        yield lambda notice: write_private(path, json.dumps(asdict(notice)))


async def _try_lock(home: Path, exits: AsyncExitStack) -> bool:
    try:
        await exits.enter_async_context(locked(home / "lock", or_raise=_Taken()))
    except _Taken:
        return False
    return True


def _read(path: Path) -> StackInfo | None:
    try:
        return StackInfo(**json.loads(path.read_text()))
    except FileNotFoundError:
        return None
