"""TCP relays that can be cut, and a telemetry receiver."""

import asyncio
import json
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from aiohttp import web


class Relay:
    """Passes TCP on to a loopback port, except during an outage."""

    def __init__(self, target):
        self._target = target
        self._open = set()
        self._away = False

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0, backlog=1024)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self._cut()

    async def outage(self, seconds):
        """Cuts requests in flight too, so that a caller cannot know what arrived."""
        self._away = True
        self._cut()
        await asyncio.sleep(seconds)
        self._away = False

    def kubeconfig(self, original, path):
        config = json.loads(Path(original).read_text())
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{self.port}"
        path.write_text(json.dumps(config))
        return str(path)

    def _cut(self):
        for writer in self._open:
            writer.transport.abort()

    async def _relay(self, from_client, to_client):
        with closing(to_client), suppress(OSError, asyncio.CancelledError):
            if self._away:
                return
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target)
            self._open |= {to_client, to_server}
            await asyncio.gather(_pump(from_client, to_server), _pump(from_server, to_client))
            self._open -= {to_client, to_server}


async def _pump(reader, writer):
    with closing(writer), suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()


@asynccontextmanager
async def telemetry_receiver():
    """Yields its address and the OTLP bodies so far. Protobuf keeps text as it is, for searching."""
    bodies = []

    async def receive(request):
        with suppress(ConnectionResetError):  # Its sender was killed.
            bodies.append(await request.read())
        return web.Response(content_type="application/x-protobuf")

    app = web.Application(client_max_size=64 << 20)
    app.router.add_post("/v1/{signal}", receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}", bodies
    finally:
        await runner.cleanup()
