"""Runs a program without a shell, and never leaves it running."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

from donegate.errors import Unavailable


class Finished(NamedTuple):
    code: int
    output: str
    errors: str


async def run_program(
    command: Sequence[str],
    *,
    env: Mapping[str, str | None],
    timeout: float,
    cwd: Path | None = None,
) -> Finished:
    """`env` is laid over our own environment, and None removes a variable."""
    environment = {name: value for name, value in {**os.environ, **env}.items() if value is not None}
    process = await asyncio.create_subprocess_exec(
        *command, env=environment, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    try:
        async with asyncio.timeout(timeout):
            output, errors = await process.communicate(b"")
    except TimeoutError:
        raise Unavailable(f"{Path(command[0]).name} did not finish in {timeout:g} s") from None
    finally:
        if process.returncode is None:
            await _stop(process)
    return Finished(
        await process.wait(), output.decode(errors="replace"), errors.decode(errors="replace").strip()
    )


async def _stop(process: asyncio.subprocess.Process) -> None:
    # Asked first, Helm marks its release as failed; killed, it leaves it pending for ever.
    for signal in (process.terminate, process.kill):
        with suppress(ProcessLookupError, TimeoutError):
            signal()
            await asyncio.wait_for(process.wait(), 5)
