"""Serves GET /healthz for a container's probes. The response has a status and no body."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress

from donegate.errors import BadInput, DonegateError

Check = Callable[[], Awaitable[None]]


@asynccontextmanager
async def health_endpoint(port: int, check: Check) -> AsyncIterator[None]:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(5):
                await reader.readuntil(b"\r\n\r\n")
            try:
                await check()
                status = b"200 OK"
            except DonegateError:
                status = b"503 Service Unavailable"
            writer.write(b"HTTP/1.0 %s\r\nContent-Length: 0\r\n\r\n" % status)

    try:
        # On every address, because a kubelet probes from outside the pod.
        server = await asyncio.start_server(answer, port=port)
    except OSError as error:
        raise BadInput(f"DONEGATE_HEALTH_PORT: {error.strerror}") from None
    with closing(server):
        yield
