"""donegate as its users run it: real processes, and goals that are followed to their end."""

import asyncio
import signal
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import psutil

from benchmarks.rig.bench import Bench, note, require
from donegate.bus.connection import Bus
from donegate.bus.layout import STREAMS
from donegate.client import Client
from donegate.core import clock
from donegate.goal.state import Goal
from donegate_local.nats_server import Access
from donegate_local.processes import Child, running

PATIENCE = 1800
# A rubric without manifests is refused unless there is a model. Approved `via_git`, it never calls this one.
UNUSED_MODEL = {"DONEGATE_WORKER_MODEL": "openai/unused", "DONEGATE_JURORS": "a", "DONEGATE_REVIEW": "false"}


@dataclass(frozen=True)
class Product:
    child: Child
    access: Access
    client: Client
    seconds_to_start: float

    @property
    def processes(self) -> dict[str, list[psutil.Process]]:
        ours = psutil.Process(self.child.pid)
        return {"donegate": [ours], "nats-server": [one for one in ours.children() if "nats" in one.name()]}

    async def admin(self) -> Bus:
        return await Bus.open(self.access.url("admin"), service="admin")

    async def messages_stored(self) -> int:
        async with await self.admin() as bus:
            jetstream = bus.nc.jetstream()
            return sum([(await jetstream.stream_info(name)).state.last_seq for name in STREAMS])


@asynccontextmanager
async def server(bench: Bench, label: str, *arguments: str, **env: str) -> AsyncIterator[tuple[Child, float]]:
    """A `donegate` command that has said it is ready, and how long that took."""
    log, started = bench.folder / f"{label}.log", time.perf_counter()
    command = [*bench.launcher(label, server=True), *arguments]
    async with running(*command, log=log, cwd=bench.folder, env=bench.env | env, grace=60) as child:

        async def is_ready() -> bool:
            return "ready." in log.read_text().lower()

        await child.until(is_ready, timeout=300)
        seconds = time.perf_counter() - started
        async with _spied_on(bench, label, child.pid):
            yield child, seconds


@asynccontextmanager
async def _spied_on(bench: Bench, label: str, pid: int) -> AsyncIterator[None]:
    if bench.options.profiler != "py-spy":
        yield
        return
    async with running(*bench.py_spy(label), f"--pid={pid}", log=bench.folder / f"{label}.spy") as spy:
        yield
        if spy.process.returncode is not None:
            await spy.watch()
        spy.process.send_signal(signal.SIGINT)
        await spy.process.wait()


@asynccontextmanager
async def up(bench: Bench, **env: str) -> AsyncIterator[Product]:
    async with server(bench, "up", "up", **({"DONEGATE_WEB_PORT": "0"} | env)) as (child, seconds):
        access = Access.read(bench.folder / "home" / "nats")
        assert access
        async with await Client.connect(access.url("approver"), by="approver") as client:
            yield Product(child, access, client, seconds)
        if complaints := [line for line in child.log.read_text().splitlines() if '"level"' in line]:
            note(f"  donegate up logged {len(complaints)} lines; the first: {complaints[0][:1000]}")


@dataclass(frozen=True)
class Followed:
    goal: Goal
    written: dict[str, datetime]
    heard_end: datetime


async def follow(client: Client, *, via_git: bool = False, **fields: Any) -> Followed:
    """Submits a goal and approves it. Returns when it has ended or needs a person."""
    written = {}
    async with asyncio.timeout(PATIENCE), aclosing(client.follow(await client.submit(**fields))) as updates:
        async for goal, events in updates:
            written |= {event.type: event.at for event in events}
            if goal.status == "proposed" and goal.planning.draft:
                await client.approve(goal.id, goal.planning.draft.revision, via_git=via_git)
            elif not goal.is_busy:
                break
    return Followed(goal, written, clock.now())


async def complete(client: Client, **fields: Any) -> Followed:
    followed = await follow(client, **fields)
    goal = followed.goal
    require(goal.status == "complete", f"goal {goal.id} is {goal.status}: {str(goal.blocker)[:1500]}")
    return followed
