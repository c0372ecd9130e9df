"""One scripted goal, 8 applies of one object each and 4 criteria, beside deepagents."""

import asyncio
import json
import os
from contextlib import AsyncExitStack
from functools import partial

import psutil

from benchmarks.peers.deep_agents import Peer, deep_agents
from benchmarks.peers.model import Model, litellm_floor, scripted_model
from benchmarks.peers.result import Result
from benchmarks.peers.rounds import Rate, Rounds, fsync_floor, write_floor
from benchmarks.peers.scripted_model import APPLIES, CRITERIA
from benchmarks.rig.bench import Bench, require
from benchmarks.rig.objects import has_settings
from benchmarks.rig.product import Product, complete, server, up
from donegate.client import Client
from donegate.core.objects import Obj
from donegate.llm.schema import compact_json

# The juror reviews each goal, and its call is counted.
_MODELS = {"DONEGATE_WORKER_MODEL": "openai/worker", "DONEGATE_JURORS": "a=openai/juror"}
_WARM_UP = 4


def _task(app: str) -> str:
    return f"Create the {APPLIES} ConfigMaps that {app} needs, with mode set to live."


def _criteria(app: str) -> list[Obj]:
    return [has_settings(f"{app}-{n}") for n in range(APPLIES - CRITERIA, APPLIES)]


async def _ours(client: Client, namespace: str, apps: list[str]) -> None:
    goals = (complete(client, task=_task(app), criteria=_criteria(app), namespace=namespace) for app in apps)
    await asyncio.gather(*goals)


async def _theirs(peer: Peer, namespace: str, apps: list[str]) -> None:
    goals = [(_task(app), "\n".join(f"- {one['text']}" for one in _criteria(app))) for app in apps]
    await peer.run(namespace, goals)


async def bytes_sent(bench: Bench) -> Result:
    tools: list[list[Obj]] = []

    async def sent_for(work) -> dict[str, dict[str, int]]:
        await work(namespace := await bench.namespace(), ["app-0"])
        await bench.require_objects(namespace, "configmaps", APPLIES)
        asked = await model.sent()
        tools.append(asked["worker"]["typical"]["tools"])
        sent = {name: one["sizes"] for name, one in asked.items()}
        require(sent["worker"]["calls"] == APPLIES + 1, f"the script was not followed: {sent}")
        return sent

    async with scripted_model(bench) as model:
        async with up(bench, **_MODELS, **model.env) as product:
            ours = await sent_for(partial(_ours, product.client))
        async with deep_agents(bench, model, 1) as peer:
            theirs = await sent_for(partial(_theirs, peer))
    ratio = _total(theirs) / _total(ours)
    parts = [
        f"{side} {name}: " + ", ".join(f"{part} {size:,}" for part, size in sizes.items()) + "."
        for side, sent in (("donegate's", ours), (f"{peer.versions}:", theirs))
        for name, sizes in sent.items()
    ]
    return Result(
        "bytes sent to models for one goal",
        _shares(ours),
        f"{_shares(theirs)} (deepagents)",
        ratio,
        "half",
        ratio >= 2,
        [*parts, _schema_floor(ours["worker"], tools[0])],
    )


def _schema_floor(sizes: dict[str, int], tools: list[Obj]) -> str:
    def undescribed(node: Obj) -> Obj:
        return {key: value for key, value in node.items() if key != "description"}

    bare = len(compact_json(json.loads(json.dumps(tools), object_hook=undescribed)))
    total = sizes["total"] - sizes["tool schemas"] + bare * sizes["calls"]
    return f"Floor: with no description of any of its {len(tools)} tools, donegate would send {total:,}."


def _total(sent: dict[str, dict[str, int]]) -> int:
    return sum(sizes["total"] for sizes in sent.values())


def _shares(sent: dict[str, dict[str, int]]) -> str:
    worker = sent["worker"]["total"]
    return f"{worker / 1000:.1f} KB working, {(_total(sent) - worker) / 1000:.1f} KB grading"


async def throughput(bench: Bench) -> Result:
    rounds, repeats = Rounds(bench, bench.size(50, 2), "configmaps", APPLIES), bench.size(3, 1)
    counts = sorted({1, bench.size(min(os.cpu_count() or 1, _WARM_UP), 1)})
    async with scripted_model(bench) as model:
        async with up(bench, **_MODELS, **model.env) as product:
            ours = {count: await _our_rate(rounds, product, model, count, repeats) for count in counts}
            messages = await product.messages_stored() / sum(rate.goals + _WARM_UP for rate in ours.values())
        typical = (await model.sent())["worker"]["typical"]
        peers = {count: await _peer_rate(rounds, model, count, repeats) for count in counts}
        floor = await litellm_floor(bench, model, typical, APPLIES + 1)
    our_best, best = _fastest(ours), _fastest(peers)
    ratio = ours[our_best].per_second / peers[best].per_second
    return Result(
        f"such goals a second, {rounds.goals} at once",
        f"{ours[our_best].per_second:.1f} (processes: {our_best})",
        f"{peers[best].per_second:.1f} (deepagents, processes: {best})",
        ratio,
        "2x",
        ratio >= 2,
        [
            *(rate.account(f"donegate, in {count}") for count, rate in ours.items()),
            *(rate.account(f"deepagents, in {count}") for count, rate in peers.items()),
            floor,
            await write_floor(bench, APPLIES),
            fsync_floor(bench, messages),
        ],
    )


def _fastest(rates: dict[int, Rate]) -> int:
    return max(rates, key=lambda count: rates[count].per_second)


async def _our_rate(rounds: Rounds, product: Product, model: Model, count: int, repeats: int) -> Rate:
    """Each process after `up` is another worker."""
    processes = product.processes | {"model": [model.process]}
    async with AsyncExitStack() as exits:
        for n in range(1, count):
            worker = server(rounds.bench, f"worker-{n}", "serve", "worker", **_MODELS, **model.env)
            child, _ = await exits.enter_async_context(worker)
            processes["donegate"].append(psutil.Process(child.pid))
        return await rounds.of(partial(_ours, product.client), processes, repeats=repeats, warm_up=_WARM_UP)


async def _peer_rate(rounds: Rounds, model: Model, count: int, repeats: int) -> Rate:
    async with deep_agents(rounds.bench, model, count) as peer:
        processes = {"peer": [psutil.Process(one.pid) for one in peer.processes], "model": [model.process]}
        return await rounds.of(partial(_theirs, peer), processes, repeats=repeats, warm_up=_WARM_UP)
