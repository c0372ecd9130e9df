import asyncio

import pytest

from donegate.core.lease import renewing
from donegate.errors import Refused, Unavailable


async def test_an_ignored_error_does_not_end_the_renewals():
    calls = asyncio.Queue()

    async def renew():
        calls.put_nowait(None)
        raise Unavailable("down")

    async with renewing(renew, 0, ignore=(Unavailable,)):
        for _ in range(3):
            await calls.get()


async def test_any_other_error_cancels_the_block():
    async def renew():
        raise Refused("lost")

    with pytest.raises(Refused):
        async with renewing(renew, 0):
            await asyncio.Event().wait()


async def test_a_timeout_in_the_block_is_raised_unchanged():
    with pytest.raises(TimeoutError):
        async with renewing(asyncio.Event().wait, 0):
            raise TimeoutError
