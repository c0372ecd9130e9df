"""JetStream's own protocol for copying one stream's messages out of a server and into one."""

import asyncio
import json
from contextlib import suppress
from typing import IO, Any

import nats.errors

from donegate.bus.connection import Bus, JetStreamError, NoResponders
from donegate.core.concurrency import cancellable
from donegate.errors import Unavailable

_CHUNK = 128 << 10
_PATIENCE = 60
# After the last chunk, the server rebuilds the stream before it answers.
_REBUILDING = 3600


async def take(bus: Bus, stream: str, target: IO[bytes]) -> dict[str, Any]:
    """Returns the stream's `config` and `state`, which `put` needs."""
    inbox = await bus.nc.subscribe(bus.nc.new_inbox())
    try:
        request = {"deliver_subject": inbox.subject, "chunk_size": _CHUNK, "no_consumers": True}
        answer = await bus.call(f"STREAM.SNAPSHOT.{stream}", request)
        while (message := await cancellable(inbox.next_msg(_PATIENCE))).data:
            target.write(message.data)
            if message.reply:
                await message.respond(b"")
        await inbox.unsubscribe()
    except nats.errors.Error as error:
        raise Unavailable(f"the snapshot of {stream} broke off: {error}") from None
    headers = message.headers or {}
    # A snapshot that the server gave up on also ends with an empty message.
    if headers.get("Status", "204") != "204":
        raise Unavailable(f"the snapshot of {stream} broke off: {headers.get('Description')}")
    return {"config": answer["config"], "state": answer["state"]}


async def put(
    bus: Bus, stream: str, config: dict[str, Any], state: dict[str, Any], source: IO[bytes]
) -> None:
    subject = (await bus.call(f"STREAM.RESTORE.{stream}", {"config": config, "state": state}))[
        "deliver_subject"
    ]
    while chunk := source.read(_CHUNK):
        if complaint := await _send(bus, subject, chunk):
            raise Unavailable(f"the bus did not take {stream}: {complaint.decode(errors='replace')}")
    answer = json.loads((await bus.ask(subject, b"", timeout=_REBUILDING)).data)
    if "error" in answer:
        raise JetStreamError(answer["error"])


async def _send(bus: Bus, subject: str, chunk: bytes) -> bytes:
    """In a cluster, we can learn the subject before our server learns who listens on it."""
    for _ in range(50):
        with suppress(NoResponders):
            return (await bus.ask(subject, chunk, timeout=_PATIENCE)).data
        await asyncio.sleep(0.1)
    raise Unavailable(f"the bus stopped listening on {subject}: restore again, with --replace")
