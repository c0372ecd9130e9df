"""Work that outlives its cancelled caller may fail without a traceback in the log."""

import asyncio
from functools import partial

import pytest

from donegate.core.concurrency import cancellable, run_shielded


@pytest.mark.parametrize("run", [partial(run_shielded, timeout=60), cancellable])
async def test_a_failure_after_a_cancellation_is_not_logged(run):
    logged = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: logged.append(context))
    started, cancelled = asyncio.Event(), asyncio.Event()

    async def work():
        started.set()
        try:
            await cancelled.wait()
        finally:
            raise ValueError("too late")

    caller = asyncio.create_task(run(work()))
    await started.wait()
    caller.cancel()
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    cancelled.set()
    with pytest.raises(asyncio.CancelledError):
        await caller
    assert logged == []
