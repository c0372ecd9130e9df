"""Copies one stream out of a server, or into one, with JetStream's snapshot protocol."""

import json
from typing import IO, Any

import nats.errors

from donegate.bus.connection import Bus, JetStreamError, NoResponders
from donegate.core.retry import Retry
from donegate.errors import Unavailable

_CHUNK = 128 << 10
_CHUNK_TIMEOUT = 60
# After the last chunk, the server rebuilds the stream before it answers.
_REBUILD_TIMEOUT = 3600


async def take(bus: Bus, stream: str, target: IO[bytes]) -> dict[str, Any]:
    """Writes a snapshot, and returns the stream's `config` and `state`, which `put` needs."""
    inbox = await bus.nc.subscribe(bus.nc.new_inbox())
    try:
        request = {"deliver_subject": inbox.subject, "chunk_size": _CHUNK, "no_consumers": True}
        answer = await bus.call(f"STREAM.SNAPSHOT.{stream}", request)
        while (message := await inbox.next_msg(_CHUNK_TIMEOUT)).data:
            target.write(message.data)
            if message.reply:
                await message.respond(b"")
        await inbox.unsubscribe()
    except nats.errors.Error as error:
        raise Unavailable(f"the snapshot of {stream} was interrupted: {error}") from None
    headers = message.headers or {}
    # A snapshot that the server gave up on also ends with an empty message.
    if headers.get("Status", "204") != "204":
        raise Unavailable(f"the snapshot of {stream} was interrupted: {headers.get('Description')}")
    return {"config": answer["config"], "state": answer["state"]}


async def put(
    bus: Bus, stream: str, config: dict[str, Any], state: dict[str, Any], source: IO[bytes]
) -> None:
    started = await bus.call(f"STREAM.RESTORE.{stream}", {"config": config, "state": state})
    subject = started["deliver_subject"]
    while chunk := source.read(_CHUNK):
        if problem := await _send(bus, subject, chunk):
            raise Unavailable(f"the bus rejected {stream}: {problem.decode(errors='replace')}")
    answer = json.loads((await bus.request_raw(subject, b"", timeout=_REBUILD_TIMEOUT)).data)
    if "error" in answer:
        raise JetStreamError(answer["error"])


async def _send(bus: Bus, subject: str, chunk: bytes) -> bytes:
    # In a cluster, the subject can reach us before our server knows who subscribes to it.
    retry = Retry(attempts=50, delay=0.1)
    try:
        return (
            await retry.call(lambda: bus.request_raw(subject, chunk, timeout=_CHUNK_TIMEOUT), NoResponders)
        ).data
    except NoResponders:
        raise Unavailable(f"the bus stopped listening on {subject}: restore again, with --replace") from None
