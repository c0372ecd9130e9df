"""Locks DONEGATE_HOME, so that one process runs its stack and the others attach to it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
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
    """Describes a running stack. The lock's holder writes it once the stack is ready."""

    # Started by a command for its own duration, and not by `up`.
    temporary: bool
    sandbox: bool = False


Announce = Callable[[StackInfo], None]


@asynccontextmanager
async def lock(home: Path) -> AsyncIterator[Announce]:
    """Takes the lock. Waits for a temporary stack to end, but fails if `up` is running."""
    while True:
        async with lock_or_attach(home) as found:
            if not isinstance(found, StackInfo):
                yield found
                return
        if not found.temporary:
            raise Refused(f"`donegate up` is already running in {home}; set DONEGATE_HOME to run another")
        await asyncio.sleep(0.1)


@asynccontextmanager
async def lock_or_attach(home: Path) -> AsyncIterator[Announce | StackInfo]:
    """Takes the lock and yields a function that announces a stack, or yields the running stack's info."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = home / "running.json"
    async with AsyncExitStack() as exits:
        while not await _try_lock(home, exits):
            if info := _read(path):
                yield info
                return
            await asyncio.sleep(0.05)
        path.unlink(missing_ok=True)
        exits.callback(path.unlink, missing_ok=True)
        yield lambda info: write_private(path, json.dumps(asdict(info)))


async def running_stack(home: Path) -> StackInfo | None:
    async with lock_or_attach(home) as found:
        return found if isinstance(found, StackInfo) else None


async def _try_lock(home: Path, exits: AsyncExitStack) -> bool:
    with suppress(BlockingIOError):
        await exits.enter_async_context(locked(home / "lock", or_raise=BlockingIOError()))
        return True
    return False


def _read(path: Path) -> StackInfo | None:
    try:
        return StackInfo(**json.loads(path.read_text()))
    except FileNotFoundError:
        return None
