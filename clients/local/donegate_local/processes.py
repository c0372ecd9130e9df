"""Runs child processes that never outlive this one."""

import asyncio
import os
import socket
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn

from donegate.errors import Unavailable

# Its input closes when we do, even on kill -9. It then kills its process group, which the child is in.
WATCHDOG = ("/bin/sh", "-c", "read _; kill -s KILL 0")


@dataclass(frozen=True)
class Child:
    name: str
    process: Process
    log: Path

    @property
    def pid(self) -> int:
        return self.process.pid

    async def until(self, ready: Callable[[], Awaitable[bool]], timeout: float = 60) -> None:
        """Waits until `ready` is true. Raises, with the log's tail, if the child exits or times out."""
        try:
            async with asyncio.timeout(timeout):
                while not await ready():
                    if self.process.returncode is not None:
                        await self.watch()
                    await asyncio.sleep(0.02)
        except TimeoutError:
            raise self.failure(f"was not ready after {timeout:g} s") from None

    async def watch(self) -> NoReturn:
        """Raises when the child exits."""
        raise self.failure(f"exited with status {await self.process.wait()}")

    def failure(self, what: str) -> Unavailable:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - 8192))
            return Unavailable(f"{self.name} {what}. The end of {self.log}:\n{_tail(log.read())}")


@asynccontextmanager
async def running(
    *command: str | Path,
    log: Path,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    grace: float = 10,
) -> AsyncIterator[Child]:
    """Runs a server. On leaving, it gets SIGTERM and `grace` seconds. The last run's log becomes LOG.1."""
    with suppress(FileNotFoundError):
        log.replace(f"{log}.1")
    with os.fdopen(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
        async with _with_watchdog(command, file, cwd, env) as process:
            try:
                yield Child(Path(command[0]).name, process, log)
            finally:
                with suppress(ProcessLookupError, TimeoutError):
                    process.terminate()
                    await asyncio.wait_for(process.wait(), grace)


async def output_of(*command: str | Path, timeout: float, cwd: Path | None = None) -> str:
    """Runs a command to its end, and returns all that it printed."""
    name = Path(command[0]).name
    async with _with_watchdog(command, PIPE, cwd, None) as process:
        try:
            async with asyncio.timeout(timeout):
                output, _ = await process.communicate()
        except TimeoutError:
            raise Unavailable(f"{name} did not finish in {timeout:g} s") from None
    if process.returncode:
        raise Unavailable(f"{name} exited with status {process.returncode}:\n{_tail(output)}")
    return output.decode(errors="replace")


def free_port(preferred: int = 0) -> int:
    """Returns a free loopback port: the preferred one if possible."""
    try:
        with socket.create_server(("127.0.0.1", preferred)) as listener:
            # A closed connection stays in TIME_WAIT for a minute, so Linux assigns the port to nobody else.
            with socket.create_connection(listener.getsockname()):
                listener.accept()[0].close()
            return int(listener.getsockname()[1])
    except OSError:
        if not preferred:
            raise
        return free_port()


async def listens(port: int) -> bool:
    try:
        _, writer = await asyncio.open_connection("127.0.0.1", port)
    except OSError:
        return False
    writer.close()
    return True


@asynccontextmanager
async def _with_watchdog(
    command: tuple[str | Path, ...], output: IO[bytes] | int, cwd: Path | None, env: Mapping[str, str] | None
) -> AsyncIterator[Process]:
    # A group of its own also keeps the terminal's Ctrl-C away, so that we can stop children in order.
    watchdog = await asyncio.create_subprocess_exec(
        *WATCHDOG, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
    )
    started = [watchdog]
    try:
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=DEVNULL,
                stdout=output,
                stderr=STDOUT,
                cwd=cwd,
                env=env,
                process_group=watchdog.pid,
            )
        except OSError as error:
            raise Unavailable(f"Cannot run {command[0]}: {error.strerror}") from error
        started.append(process)
        yield process
    finally:
        assert watchdog.stdin
        watchdog.stdin.close()
        for child in started:
            await child.wait()


def _tail(output: bytes) -> str:
    return "\n".join(f"  {line[:400]}" for line in output.decode(errors="replace").splitlines()[-15:])
