import asyncio

from donegate.core.concurrency import SharedRead


async def test_callers_share_only_a_read_that_starts_after_they_asked():
    shared, started, finish, reads = SharedRead(), asyncio.Event(), asyncio.Event(), []

    async def read():
        reads.append(None)
        started.set()
        await finish.wait()
        return len(reads)

    first = asyncio.create_task(shared.get(read))
    await started.wait()
    cancelled, *later = [asyncio.create_task(shared.get(read)) for _ in range(3)]
    await asyncio.sleep(0)
    cancelled.cancel()
    finish.set()
    assert await asyncio.gather(first, *later) == [1, 2, 2]
