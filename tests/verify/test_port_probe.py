"""A slow API server must not hide a closed port."""

import asyncio

from aiohttp import web

from donegate.checks.probes import PortProbe
from donegate.cluster.api import Api
from donegate.cluster.kubeconfig import resolve_context
from donegate.cluster.reader import Reader
from donegate.verify import probing
from tests.cluster.objects import kubeconfig, obj, serving


async def test_a_refusal_that_a_slow_server_delays_still_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(probing, "_REFUSAL_SECONDS", 0.01)
    was_read = asyncio.Event()

    async def slow_server(request):
        if "/proxy/" in request.path:
            await was_read.wait()
            refusal = "error trying to reach service: dial tcp 10.0.0.9:81: connect: connection refused"
            return web.Response(status=503, text=refusal)
        was_read.set()
        await asyncio.sleep(0.3)
        return web.json_response(obj("Service", "web", "shop"))

    async with serving(slow_server) as url:
        api = Api(resolve_context(kubeconfig(tmp_path / "config", url), None))
        try:
            assert await probing.answer(PortProbe("shop", "web", 80, 81, frozenset()), Reader(api)) is True
        finally:
            await api.close()
