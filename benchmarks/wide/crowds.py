"""Many things at once, or nothing at all: watches, dashboards, slow goals and an idle stack."""

import asyncio
from contextlib import AsyncExitStack, aclosing
from statistics import median

from benchmarks.rig.bench import require
from benchmarks.rig.meters import duration, timed
from benchmarks.rig.objects import has_settings, settings
from benchmarks.rig.product import PATIENCE, UNUSED_MODEL, complete
from benchmarks.wide.trial import Figure, Trial
from donegate.client import Client
from tests.support.manifests import files

_AT_ONCE = 100
_WATCHES_BEGIN = 5


async def idle(trial: Trial) -> None:
    async with trial.up() as product:
        await trial.idle_cpu("`up` and nats-server, new", product)
        await _small_goal(trial, product.client, "app")
        await asyncio.sleep(_WATCHES_BEGIN)
        await trial.idle_cpu("with one goal watched", product)


async def watched(trial: Trial) -> None:
    async with trial.up(DONEGATE_REGRESSION_GRACE="0") as product:
        client, room = product.client, asyncio.Semaphore(_AT_ONCE)

        async def one(n: int) -> str:
            async with room:
                return await _small_goal(trial, client, f"app-{n}")

        ids = await trial.time("Python, complete them", asyncio.gather(*map(one, range(trial.size))))
        await asyncio.sleep(_WATCHES_BEGIN)
        await trial.idle_cpu("idle", product)
        await trial.time("one more goal", _small_goal(trial, client, "another"))
        await trial.bench.kubectl("delete", "configmap/app-0", "-n", trial.namespace, "--wait=false")
        await trial.time("a deletion, to GoalRegressed", _regressed(client, ids[0]))


async def _regressed(client: Client, goal_id: str) -> None:
    async with asyncio.timeout(120), aclosing(client.follow(goal_id)) as updates:
        async for goal, _ in updates:
            if goal.grading.regression:
                return


async def dashboards(trial: Trial) -> None:
    """Each does as the page does: it holds a stream open, and asks for its lists again when it hears news."""

    async def dashboard(stream) -> None:
        async for _ in stream.content.iter_any():
            page, _ = await asyncio.gather(trial.http("goals"), trial.http("inbox"))
            if page["counts"].get("complete"):
                return
        require(False, "a dashboard's stream ended")

    async with trial.up() as product, AsyncExitStack() as exits:
        opening = (exits.enter_async_context(trial.request("events?brief=true")) for _ in range(trial.size))
        streams = await trial.time("HTTP, open them", asyncio.gather(*opening))
        await trial.idle_cpu("idle", product)
        everyone = asyncio.gather(_small_goal(trial, product.client, "app"), *map(dashboard, streams))
        await trial.time("a goal, until all show it complete", everyone)


async def slow_neighbours(trial: Trial) -> None:
    """Small goals, one after another: alone, beside a goal that waits, and beside one of many objects."""
    count = 0

    async def small() -> float:
        nonlocal count
        return await timed(_small_goal(trial, client, f"small-{(count := count + 1)}"))

    def record(step: str, seconds: list[float]) -> None:
        for name, figure in (("median", median(seconds)), ("worst", max(seconds))):
            trial.record(f"a small goal {step}, {name}", Figure(figure, duration(figure)))

    elsewhere, repeats = await trial.bench.namespace(), trial.bench.size(15, 2)
    async with trial.up(DONEGATE_FAIL_EARLY="false", **UNUSED_MODEL) as product:
        client = product.client
        await small()
        record("alone", [await small() for _ in range(repeats)])

        waiting = await client.submit(criteria=[has_settings("never")], namespace=elsewhere, timeout=PATIENCE)
        await client.wait(waiting, "proposed")
        await client.approve(waiting, 1, via_git=True)
        record("beside one that waits", [await small() for _ in range(repeats)])
        require((await client.goal(waiting)).status == "active", "the slow goal did not wait")

        # In a process of its own, so that following it does not slow the clock here.
        path = trial.bench.write(
            "large.yaml", files(*(settings(f"a{n}") for n in range(trial.size)))["app.yaml"]
        )
        large = asyncio.create_task(trial.cli("run", "-f", path, "-n", elsewhere, "--yes"))
        seconds = []
        while not large.done():
            seconds.append(await small())
        await large
        record("beside a large one", seconds)


async def _small_goal(trial: Trial, client: Client, name: str) -> str:
    return (await complete(client, files=files(settings(name)), namespace=trial.namespace)).goal.id
