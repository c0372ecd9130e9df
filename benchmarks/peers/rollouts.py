"""How soon a rollout's end is noticed, good or bad, beside `helm install --wait`."""

import asyncio
import math
from collections.abc import Awaitable
from contextlib import aclosing
from datetime import datetime
from statistics import median

from benchmarks.peers.result import Result
from benchmarks.rig.bench import Bench, Ran, require
from benchmarks.rig.meters import duration
from benchmarks.rig.product import complete, follow, up
from donegate.client import Client
from donegate.cluster.api import connect
from donegate.cluster.reader import Reader
from donegate.core import clock
from donegate.core.objects import Obj
from donegate_local.programs import program
from tests.support.manifests import files, text, workload

HELM_TIMEOUT = 300
# Each fault, with the words that name its cause.
FAULTS = {
    "image": ({"image": "ngnix:1.27"}, "ngnix"),
    "config": ({"envFrom": [{"configMapRef": {"name": "forgotten"}}]}, "forgotten"),
    "crash": ({"command": ["sh", "-c", "echo no database; exit 1"]}, "no database"),
    "command": ({"command": ["/bin/mistyped"]}, "mistyped"),
    "too-large": ({"resources": {"requests": {"cpu": "4000"}}}, "Insufficient cpu"),
}


async def converging(bench: Bench) -> Result:
    namespace, ours, helm = await bench.namespace(), [], []
    async with (
        await connect(str(bench.kubeconfig)) as api,
        up(bench, DONEGATE_STABILITY_WINDOW="0") as product,
    ):
        reader = Reader(api)
        for n in range(bench.size(20, 1)):
            goal = complete(product.client, files=files(workload(f"ours-{n}")), namespace=namespace)
            ours.append(await _lag(reader, namespace, f"ours-{n}", goal))
            install = _helm_install(bench, namespace, workload(f"helm-{n}"))
            helm.append(await _lag(reader, namespace, f"helm-{n}", install))
    return Result(
        "last object converges, to verdict",
        f"{duration(median(ours))}, p95 {duration(_p95(ours))}",
        f"{duration(median(helm))}, p95 {duration(_p95(helm))} (Helm)",
        median(helm) / median(ours),
        "no slower; p95 under 200 ms",
        median(ours) <= median(helm) and _p95(ours) < 0.2,
        [f"{len(ours)} rollouts each, timed from when a separate watch saw the Deployment available."],
    )


async def _lag(reader: Reader, namespace: str, name: str, waiting: Awaitable[object]) -> float:
    kind = await reader.kind("Deployment")

    async def converged() -> datetime:
        watch = reader.watch(kind, namespace, field_selector=f"metadata.name={name}")
        async with aclosing(watch):
            async for event in watch:
                if any(one.get("status", {}).get("availableReplicas") for one in event.objects):
                    break
        return clock.now()

    seen = asyncio.create_task(converged())
    try:
        await waiting
        return (clock.now() - await asyncio.wait_for(seen, 1)).total_seconds()
    finally:
        seen.cancel()


def _p95(samples: list[float]) -> float:
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1]


async def broken(bench: Bench) -> Result:
    faults, patience = list(FAULTS)[: bench.size(len(FAULTS), 2)], bench.size(20, 3)
    namespace = await bench.namespace()
    async with up(bench) as product:
        named, helm = await asyncio.gather(
            asyncio.gather(*(_until_named(product.client, namespace, fault) for fault in faults)),
            asyncio.gather(*(_until_helm_ends(bench, namespace, fault, patience) for fault in faults)),
        )
    # Only where Helm used all of a short timeout is it credited with the default one.
    waited = [HELM_TIMEOUT if ran.seconds >= patience else ran.seconds for ran in helm if ran.status]
    require(bool(waited), "Helm reported success for every fault")
    each = ", ".join(f"{fault} {duration(seconds)}" for fault, seconds in zip(faults, named, strict=True))
    return Result(
        "a broken deployment, submit to a named cause",
        duration(median(named)),
        f"{median(waited):.0f} s (Helm's timeout)",
        median(waited) / median(named),
        "median under 15 s",
        median(named) < 15,
        [
            f"By fault: {each}.",
            f"Helm was given {patience} s, not its default {HELM_TIMEOUT}, "
            f"and waited that out for {waited.count(HELM_TIMEOUT)} of {len(faults)} faults. "
            f"It reported success for {len(faults) - len(waited)}, which are left out.",
        ],
    )


async def _until_named(client: Client, namespace: str, fault: str) -> float:
    container, cause = FAULTS[fault]
    followed = await follow(client, files=files(workload(fault, **container)), namespace=namespace)
    said = " ".join(one.model_dump_json() for one in followed.goal.grading.outcomes if one.outcome == "fail")
    require(cause in said, f"{fault}: the goal is {followed.goal.status}, without {cause!r} in: {said}")
    return (followed.heard_end - followed.goal.opened.at).total_seconds()


async def _until_helm_ends(bench: Bench, namespace: str, fault: str, patience: int) -> Ran:
    """It reports success if it looks while a crashing pod is briefly ready."""
    deployment = workload(f"helm-{fault}", **FAULTS[fault][0])
    return await _helm_install(bench, namespace, deployment, patience, statuses=(0, 1))


async def _helm_install(
    bench: Bench,
    namespace: str,
    deployment: Obj,
    timeout: int = HELM_TIMEOUT,
    statuses: tuple[int, ...] = (0,),
) -> Ran:
    name = deployment["metadata"]["name"]
    bench.write(f"{name}/Chart.yaml", text({"apiVersion": "v2", "name": name, "version": "1.0.0"}))
    bench.write(f"{name}/templates/app.yaml", text(deployment))
    arguments = ("install", name, f"./{name}", "-n", namespace, "--wait", f"--timeout={timeout}s")
    return await bench.run(await program("helm"), *arguments, statuses=statuses)
