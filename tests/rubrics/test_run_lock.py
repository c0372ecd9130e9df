import asyncio

import pytest

from donegate.bus.bucket import Bucket
from donegate.core.objects import Data
from donegate.errors import Refused, Unavailable
from donegate_rubric_gen.generation.runs import RunStore
from tests.support.waiting import eventually


async def test_only_one_replica_runs_at_a_time(nats):
    bus = await nats.bus("rubric-gen")
    async with RunStore(bus, lease=60).lock():
        with pytest.raises(Refused, match="being generated already"):
            async with RunStore(bus, lease=0.1).lock():
                pass
    async with RunStore(bus, lease=0.1).lock():
        pass


async def test_the_lease_is_renewed(nats):
    bus = await nats.bus("rubric-gen")
    runs = RunStore(bus, lease=0.3)
    async with runs.lock():
        first, _ = await runs._read_time("lease")

        async def is_renewed():
            expires_at, _ = await runs._read_time("lease")
            return expires_at > first + 0.3

        await eventually(is_renewed)
    assert (await runs._read_time("lease"))[0] == 0


async def test_the_lease_of_a_killed_replica_expires(nats):
    bus = await nats.bus("rubric-gen")
    await RunStore(bus, lease=0.3)._acquire()
    async with RunStore(bus, lease=3).lock():
        pass


async def test_a_run_stops_when_it_loses_its_lease(nats):
    bus = await nats.bus("rubric-gen")
    with pytest.raises(Unavailable, match="took over"):
        async with RunStore(bus, lease=0.3).lock():
            await Bucket(bus, "RUBRIC_RUNS").put("lease", Data())
            await asyncio.Event().wait()
