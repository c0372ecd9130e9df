"""Runs a program without a shell, and never leaves it running."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, CompletedProcess

from donegate.errors import Unavailable


async def run_program(
    command: Sequence[str],
    *,
    env: Mapping[str, str | None],
    timeout: float,
    cwd: Path | None = None,
) -> CompletedProcess[str]:
    """Run a program to its end. `env` overrides our environment, and None removes a variable."""
    environment = {name: value for name, value in {**os.environ, **env}.items() if value is not None}
    process = await asyncio.create_subprocess_exec(
        *command, env=environment, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    try:
        async with asyncio.timeout(timeout):
            out, err = await process.communicate(b"")
    except TimeoutError:
        raise Unavailable(f"{Path(command[0]).name} did not finish in {timeout:g} s") from None
    finally:
        if process.returncode is None:
            await _stop(process)
    return CompletedProcess(
        command, await process.wait(), out.decode(errors="replace"), err.decode(errors="replace").strip()
    )


async def _stop(process: asyncio.subprocess.Process) -> None:
    # On SIGTERM Helm marks its release as failed. After SIGKILL the release stays pending.
    for signal in (process.terminate, process.kill):
        with suppress(ProcessLookupError, TimeoutError):
            signal()
            await asyncio.wait_for(process.wait(), 5)
