"""Implements the `donegate rubrics` commands."""

import asyncio
from collections.abc import Awaitable, Callable

from donegate.rubrics.client import RubricClient
from donegate_cli.session import session


def with_library[T](role: str, work: Callable[[RubricClient], Awaitable[T]]) -> T:
    async def connected() -> T:
        async with session(role=role, services=("planner", "rubric-gen")) as client:
            return await work(client.rubrics)

    return asyncio.run(connected())
