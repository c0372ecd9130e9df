"""What one check found, and the rule that no part can hang or crash the rest."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from typing import Literal, NamedTuple

from donegate.errors import DonegateError


class Diagnosis(NamedTuple):
    id: str
    # `skip` is for what does not apply, or could not be looked at.
    status: Literal["pass", "warn", "fail", "skip"]
    text: str
    fix: str = ""


Findings = AsyncGenerator[Diagnosis]


async def collected(id: str, findings: Findings, fix: str, timeout: float = 20) -> list[Diagnosis]:
    """What was found before an error is kept. `fix` is the advice for that error."""
    found: list[Diagnosis] = []
    try:
        async with asyncio.timeout(timeout), aclosing(findings):
            async for finding in findings:
                found.append(finding)
    except TimeoutError:
        found.append(Diagnosis(id, "fail", f"No answer in {timeout:g} seconds", fix))
    except DonegateError as error:
        found.append(Diagnosis(id, "fail", error.message, fix))
    except OSError as error:
        found.append(Diagnosis(id, "fail", str(error), fix))
    return found


def listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
