"""Runs the services and NATS servers, and restarts them as a supervisor would."""

import asyncio
import json
import secrets
import signal
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from donegate.bus import accounts
from donegate_local.processes import Child, free_port, running
from donegate_local.programs import program

_START = 300


@dataclass
class Supervised:
    name: str
    command: tuple
    folder: Path
    ready_line: bytes
    env: dict | None = None
    # Exits that nobody asked for, once it had been ready.
    crashes: list[str] = field(default_factory=list)
    _child: Child | None = None
    _ready: asyncio.Event = field(default_factory=asyncio.Event)
    _wanted: asyncio.Event = field(default_factory=asyncio.Event)

    @asynccontextmanager
    async def started(self):
        self._wanted.set()
        supervisor = asyncio.create_task(self._supervise())
        try:
            yield self
        finally:
            supervisor.cancel()
            await asyncio.wait([supervisor])

    async def ready(self):
        try:
            await asyncio.wait_for(self._ready.wait(), _START)
        except TimeoutError:
            raise self._child.failure("does not start") from None

    async def kill(self, seconds):
        self._wanted.clear()
        self._ready.clear()
        self._signal(signal.SIGKILL)
        await asyncio.sleep(seconds)
        self._wanted.set()
        await self.ready()

    async def freeze(self, seconds):
        self._signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(seconds)
        finally:
            self._signal(signal.SIGCONT)

    def _signal(self, number):
        with suppress(ProcessLookupError):
            self._child.process.send_signal(number)

    async def _supervise(self):
        for life in count(1):
            await self._wanted.wait()
            log = self.folder / f"{self.name}.{life}.log"
            async with running(*self.command, log=log, cwd=self.folder, env=self.env) as self._child:
                process = self._child.process
                # A service that starts while the bus is away exits, and is started again.
                while process.returncode is None and self.ready_line not in log.read_bytes():  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
                if process.returncode is None:
                    self._ready.set()
                status = await process.wait()
                if self._ready.is_set():
                    self._ready.clear()
                    self.crashes.append(f"{log.name} ends with exit status {status}")


class NatsServers:
    """One NATS server or a cluster of them, with the product's accounts."""

    def __init__(self, nodes):
        self._passwords = {user: secrets.token_hex(20) for user in accounts.users(())}
        self._ports = [free_port() for _ in range(nodes)]
        self._routes = [free_port() for _ in range(nodes)]

    def url(self, user):
        return ",".join(f"nats://{user}:{self._passwords[user]}@127.0.0.1:{port}" for port in self._ports)

    async def servers(self, folder):
        binary, servers = await program("nats-server"), []
        for number, (port, route) in enumerate(zip(self._ports, self._routes, strict=True), 1):
            name = f"nats-{number}"
            path = folder / f"{name}.conf"
            path.write_text(json.dumps(self._config(name, folder / name, port, route)))
            servers.append(Supervised(name, (binary, "--config", path), folder, b"Server is ready"))
        return servers

    def _config(self, name, store, port, route):
        cluster = {
            "name": "chaos",
            "listen": f"127.0.0.1:{route}",
            "routes": [f"nats://127.0.0.1:{other}" for other in self._routes],
            "no_advertise": True,
        }
        return {
            "server_name": name,
            "listen": f"127.0.0.1:{port}",
            "jetstream": {"store_dir": str(store), "sync_interval": "always"},
            "accounts": accounts.accounts(self._passwords),
        } | ({"cluster": cluster} if len(self._routes) > 1 else {})
