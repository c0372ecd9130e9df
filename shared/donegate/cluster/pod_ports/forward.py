"""Opens a TCP connection to 127.0.0.1 inside a pod, with port-forward over a WebSocket."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Protocol

import aiohttp

from donegate.cluster.api import Api
from donegate.cluster.pod_ports.errors import NoAnswer, NotAllowed, NotReached, NotTls, PortClosed, TlsAlert
from donegate.core.retry import Retry
from donegate.k8s.kinds import POD

# Each message starts with its channel. The first message of each channel holds only the port number.
_SUBPROTOCOL = "v4.channel.k8s.io"
_DATA, _ERROR = 0, 1
_MAX_BYTES = 1 << 20
_OPEN_SECONDS = 10


class Stream(Protocol):
    async def send(self, data: bytes) -> None: ...

    async def receive(self) -> bytes:
        """Returns at least one byte. Raises NoAnswer at the end of the stream."""


@asynccontextmanager
async def forward(api: Api, namespace: str, pod: str, port: int) -> AsyncIterator[Stream]:
    path = f"{POD.path(namespace, pod)}/portforward?ports={port}"
    try:
        async with asyncio.timeout(_OPEN_SECONDS):
            socket = await Retry(attempts=3, delay=0.5).call(
                lambda: api.websocket(path, _SUBPROTOCOL),
                aiohttp.WSServerHandshakeError,
                lambda error: error.status == 429 or error.status >= 500,
            )
    except aiohttp.WSServerHandshakeError as error:
        if error.status == 403:
            # The request is a GET. Since Kubernetes 1.35, the API server also requires `create` for it.
            raise NotAllowed(namespace, "pods/portforward", "get", "create") from None
        raise NotReached(f"the API server answered port-forward with {error.status}") from None
    except aiohttp.ClientError, TimeoutError:
        raise NotReached("port-forward did not connect") from None
    try:
        stream = _Forwarded(socket)
        await stream.start()
        yield stream
    finally:
        await socket.close()


class _Forwarded:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket, self._received = socket, 0

    async def start(self) -> None:
        try:
            for _ in (_DATA, _ERROR):
                await self._socket.receive_bytes(timeout=_OPEN_SECONDS)
        except TypeError, TimeoutError:
            raise NotReached("the kubelet did not start port-forward") from None

    async def send(self, data: bytes) -> None:
        try:
            await self._socket.send_bytes(bytes([_DATA]) + data)
        except ConnectionError:
            # The next `receive` finds out why the connection ended.
            return

    async def receive(self) -> bytes:
        while self._received < _MAX_BYTES:
            message = await self._socket.receive()
            if message.type != aiohttp.WSMsgType.BINARY:
                break
            self._received += len(message.data)
            channel, data = message.data[:1], bytes(message.data[1:])
            if channel == bytes([_ERROR]):
                if b"connection refused" in data.lower():
                    raise PortClosed
                break
            if data:
                return data
        raise NoAnswer("the connection was closed")


class Tls:
    """TLS over a stream. The certificate is not verified, since nothing confidential is sent."""

    def __init__(self, stream: Stream, alpn: str | None = None) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if alpn:
            context.set_alpn_protocols([alpn])
        self._stream, self._incoming, self._outgoing = stream, ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing)

    async def handshake(self) -> str:
        """Returns the TLS version."""
        await self._complete(self._tls.do_handshake)
        return self._tls.version() or ""

    async def send(self, data: bytes) -> None:
        await self._complete(lambda: self._tls.write(data))

    async def receive(self) -> bytes:
        if data := await self._complete(lambda: self._tls.read(1 << 16)):
            return data
        raise NoAnswer("the connection was closed")

    async def _complete[Result](self, operation: Callable[[], Result]) -> Result:
        while True:
            try:
                result = operation()
            except ssl.SSLWantReadError:
                await self._flush()
                self._incoming.write(await self._stream.receive())
            except ssl.SSLError as error:
                if "ALERT" in (error.reason or ""):
                    raise TlsAlert(f"TLS alert {error.reason}") from None
                raise NotTls("the answer is not TLS") from None
            else:
                await self._flush()
                return result

    async def _flush(self) -> None:
        if self._outgoing.pending:
            await self._stream.send(self._outgoing.read())
