"""Creates and updates streams and consumers. Services only bind to them, so nothing overwrites a setting."""

import asyncio
from collections.abc import Iterable
from typing import Any

from donegate.bus.connection import Bus
from donegate.bus.layout import BUCKETS, GOAL_CONSUMERS, INTAKE, STREAMS, Consumer, juror_consumer

# Clients write to these directly, so each is limited to a share of the account's storage.
SHARES = {"AUDIT": 1 / 8, "TASKS": 1 / 32}
_NO_STREAM = 10059


def streams() -> dict[str, dict[str, Any]]:
    return STREAMS | {f"KV_{name}": _bucket_config(name, history) for name, history in BUCKETS.items()}


async def provision(bus: Bus, jurors: Iterable[str], *, lease: float, replicas: int = 1) -> None:
    storage = (await bus.call("INFO"))["limits"]["max_storage"] // replicas
    await asyncio.gather(
        *(_apply_stream(bus, name, config, replicas, storage) for name, config in streams().items())
    )
    consumers = [*GOAL_CONSUMERS, INTAKE, *map(juror_consumer, jurors)]
    await asyncio.gather(*(_apply_consumer(bus, consumer, lease) for consumer in consumers))


async def stream_info(bus: Bus, name: str) -> dict[str, Any] | None:
    return await bus.call_or_none(f"STREAM.INFO.{name}", _NO_STREAM)


async def require_provisioned(bus: Bus, user: str) -> None:
    """Raises Unavailable if the user's consumer or stream is missing. It needs only that user's rights."""
    consumers = [one for one in GOAL_CONSUMERS if one.name == user]
    if user.startswith("juror-"):
        consumers = [juror_consumer(user.removeprefix("juror-"))]
    for consumer in consumers:
        await bus.call(f"CONSUMER.INFO.{consumer.stream}.{consumer.name}")
    if not consumers:
        await bus.call("STREAM.INFO.KV_RUBRIC_RUNS" if user == "rubric-gen" else "STREAM.INFO.GOALS")


def _bucket_config(name: str, history: int) -> dict[str, Any]:
    return {
        "subjects": [f"$KV.{name}.>"],
        "max_msgs_per_subject": history,
        "discard": "new",
        "allow_rollup_hdrs": True,
        "deny_delete": True,
    }


async def _apply_stream(bus: Bus, name: str, config: dict[str, Any], replicas: int, storage: int) -> None:
    wanted = {"name": name, "storage": "file", **config}
    existing = (await stream_info(bus, name) or {}).get("config", {})
    # Limits that an operator added stay, and a stream never loses replicas.
    wanted["num_replicas"] = max(replicas, existing.get("num_replicas", 1))
    if name in SHARES and storage > 0 and existing.get("max_bytes", -1) < 0:
        wanted["max_bytes"] = int(storage * SHARES[name])
    if not existing:
        await bus.call(f"STREAM.CREATE.{name}", wanted)
    elif existing | wanted != existing:
        await bus.call(f"STREAM.UPDATE.{name}", existing | wanted)


async def _apply_consumer(bus: Bus, consumer: Consumer, lease: float) -> None:
    config = {
        "durable_name": consumer.name,
        "filter_subjects": list(consumer.subjects),
        "ack_policy": "explicit",
        "ack_wait": int(lease * 10**9),
        # A delayed nak counts against both limits, and waiting is normal. Code counts failures instead.
        "max_deliver": -1,
        "max_ack_pending": -1,
    }
    await bus.call(
        f"CONSUMER.CREATE.{consumer.stream}.{consumer.name}",
        {"stream_name": consumer.stream, "config": config},
    )
