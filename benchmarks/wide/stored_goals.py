"""A log of many finished goals: copies of a real one, each under an id of its own."""

import asyncio
import secrets
from collections.abc import Iterator

from benchmarks.rig.bench import require
from benchmarks.rig.objects import pod_free, settings
from benchmarks.rig.product import Product, complete
from benchmarks.wide.filling import Message, fill
from benchmarks.wide.trial import Trial
from donegate.bus import stored
from donegate.bus.layout import APPEND, GOAL, GOAL_CONSUMERS, QUERY
from tests.support.manifests import files


async def listing(trial: Trial) -> None:
    async with trial.up() as product:
        first = await complete(
            product.client, files=files(*pod_free("app")), namespace=trial.namespace, keep=0
        )
        async with await product.admin() as bus:
            log = [message async for message in stored.scan(bus, "GOALS", f"{GOAL}.{first.goal.id}.*", 0)]
    await fill(trial.bench, (one for _ in range(trial.size - 1) for one in _copy(first.goal.id, log)))
    # Services that had been running would have acknowledged all of it as it came.
    async with trial.up() as product:
        await trial.time("services find that they owe nothing", _caught_up(product))
    async with trial.up() as product:
        client = product.client
        await trial.time("CLI list, first after a start", trial.cli("list"))
        await trial.time("CLI list, later", trial.cli("list"))
        page = await trial.time("HTTP list", trial.http("goals"))
        require(page["counts"]["complete"] == trial.size, f"the list counts {page['counts']}")
        await trial.time("HTTP inbox", trial.http("inbox"))
        await trial.time("bus query.list", client.request(f"{QUERY}.list", {}))
        await trial.time("Python, the oldest by prefix", client.goals(prefix=first.goal.id[:8]))
        await trial.time("CLI show", trial.cli("show", first.goal.id[:8]))
        another = complete(client, files=files(settings("new")), namespace=trial.namespace)
        await trial.time("Python, one more goal", another)
        await trial.idle_cpu("idle", product)
    await trial.time("CLI list, with no stack running", trial.cli("list"))


def _copy(goal_id: str, log: list[stored.StoredMessage]) -> Iterator[Message]:
    new_id = secrets.token_hex(8)
    for message in log:
        event_id, new_event_id = message.headers["ce-id"], secrets.token_hex(16)
        data = message.data.replace(goal_id.encode(), new_id.encode())
        headers = {name: value for name, value in message.headers.items() if not name.startswith("Nats-")}
        yield (
            f"{APPEND}.{new_id}.{message.subject.rpartition('.')[2]}",
            data.replace(event_id.encode(), new_event_id.encode()),
            headers | {"ce-id": new_event_id, "ce-subject": new_id},
        )


async def _caught_up(product: Product) -> None:
    async with await product.admin() as bus:
        for consumer in GOAL_CONSUMERS:
            while True:
                info = await bus.call(f"CONSUMER.INFO.GOALS.{consumer.name}")
                if not info["num_pending"] + info["num_ack_pending"]:
                    break
                await asyncio.sleep(0.2)
