"""Collects the results of doctor's checks, so that one that hangs or fails does not stop the rest."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from typing import Literal, NamedTuple

from donegate.errors import DonegateError


class Diagnosis(NamedTuple):
    id: str
    # `skip` is for what does not apply, or could not be checked.
    status: Literal["pass", "warn", "fail", "skip"]
    text: str
    fix: str = ""


Diagnoses = AsyncGenerator[Diagnosis]


async def collect(id: str, findings: Diagnoses, fix: str, timeout: float = 20) -> list[Diagnosis]:
    """Collects results until the end, an error or the timeout. `fix` is the advice for an error."""
    found: list[Diagnosis] = []
    try:
        async with asyncio.timeout(timeout), aclosing(findings):
            async for finding in findings:
                found.append(finding)
    except TimeoutError:
        found.append(Diagnosis(id, "fail", f"No answer in {timeout:g} seconds", fix))
    except (DonegateError, OSError) as error:
        found.append(Diagnosis(id, "fail", str(error), fix))
    return found


def join_unique(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
