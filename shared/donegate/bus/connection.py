"""A connection to NATS that raises donegate's errors in place of nats-py's."""

import asyncio
import json
import logging
import re
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

import nats.errors
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.errors import APIError, NoStreamResponseError

from donegate import telemetry
from donegate.bus.health import HEALTH, StorageFull, is_out_of_space
from donegate.bus.layout import MAX_PAYLOAD, OUTSIDE_API
from donegate.bus.nats_client import NatsClient
from donegate.core.concurrency import cancellable
from donegate.errors import BadInput, DonegateError, Refused, Unavailable

log = logging.getLogger(__name__)

OLDEST_SERVER = (2, 12)
INSIDE_API = "$JS.API"
_CONNECT_TIMEOUT = 5
NO_MESSAGE = 10037
_OUT_OF_SPACE = {10023, 10047, 10077}


class JetStreamError(Unavailable):
    def __init__(self, error: Mapping[str, Any]) -> None:
        self.number: int = error.get("err_code", 0)
        # A conditional write lost its race. A cluster may report either code.
        self.is_conflict = self.number in (10071, 10164)
        if self.number in _OUT_OF_SPACE:
            super().__init__(f"the bus cannot store more ({error.get('description')})", code="storage_full")
        else:
            super().__init__(f"the bus answered: {error.get('description')}")


class RequestTimeout(Unavailable):
    code = "no_answer"


class NoResponders(RequestTimeout):
    pass


class Bus(AbstractAsyncContextManager["Bus"]):
    def __init__(self) -> None:
        self.nc = NatsClient()
        self.api = INSIDE_API
        self._last_error: Exception | None = None
        self._requests: dict[asyncio.Task[Any], str] = {}

    @classmethod
    async def open(
        cls, url: str, *, service: str | None = None, creds: Path | None = None, ca: Path | None = None
    ) -> Self:
        """Connects as a service or, by default, as a client, which may be in another NATS account."""
        bus = cls()
        try:
            await bus._connect(url, service, creds, ca)
            if service is None:
                with suppress(NoResponders):
                    await bus.request_raw(f"{OUTSIDE_API}.STREAM.NAMES", b"")
                    bus.api = OUTSIDE_API
        except BaseException:
            if bus.nc.is_connected:
                await bus.close()
            raise
        return bus

    async def _connect(self, url: str, service: str | None, creds: Path | None, ca: Path | None) -> None:
        address = re.sub(r"[^/,]*@", "", url)
        try:
            connecting = self.nc.connect(
                [server.strip() for server in url.split(",")],
                name=service,
                # Users that share an account must not read each other's replies.
                inbox_prefix=f"_INBOX_{service}" if service else "_INBOX",
                # When reconnects run out, subscribers spin at full CPU.
                max_reconnect_attempts=-1,
                reconnect_time_wait=0.25,  # type: ignore[arg-type]
                ping_interval=10,
                error_cb=self._on_error,
                user_credentials=str(creds) if creds else None,
                tls=ssl.create_default_context(cafile=ca) if ca else None,
            )
            async with asyncio.timeout(_CONNECT_TIMEOUT):
                await cancellable(connecting)
        except (OSError, ValueError, nats.errors.Error) as error:
            reason = str(self._last_error or error) or "it does not answer"
            raise Unavailable(f"cannot connect to NATS at {address}: {reason}") from None
        version = self.nc.connected_server_version
        if (version.major, version.minor) < OLDEST_SERVER:
            # Older servers silently accept a stale conditional append.
            raise BadInput(f"NATS at {address} is {version.major}.{version.minor}; 2.12 or newer is needed")

    @property
    def js(self) -> JetStreamContext:
        return self.nc.jetstream(prefix=self.api)

    async def check_health(self) -> None:
        if not self.nc.is_connected:
            raise Unavailable("not connected to NATS")

    async def close(self) -> None:
        try:
            if self.nc.is_connected:
                with suppress(nats.errors.Error):
                    await cancellable(self.nc.flush(timeout=1))
        finally:
            with suppress(OSError):
                await self.nc.close()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def request_raw(
        self, subject: str, data: bytes, headers: dict[str, str] | None = None, timeout: float = 5
    ) -> Msg:
        """Sends a request, and returns the raw reply."""
        require_size(subject, data)
        if subject.startswith("donegate.") and (trace := telemetry.traceparent()):
            headers = {"traceparent": trace} | (headers or {})
        return await self.send(subject, self.nc.request(subject, data, timeout, headers=headers))

    async def send[Result](self, subject: str, call: Coroutine[Any, Any, Result]) -> Result:
        """Runs a nats-py call that sends a request to `subject`, and translates its errors."""
        request = asyncio.create_task(call)
        self._requests[request] = subject
        try:
            return await cancellable(request)
        except asyncio.CancelledError:
            if request in self._requests:
                raise
            raise Refused(f"these credentials may not use {subject}", code="forbidden") from None
        except nats.errors.NoRespondersError, NoStreamResponseError:
            raise NoResponders(f"nothing answers on {subject}: is its service running?") from None
        except APIError as error:
            raise JetStreamError(
                {"err_code": error.err_code, "description": error.description or error}
            ) from None
        except (TimeoutError, nats.errors.Error) as error:
            raise RequestTimeout(f"no answer on {subject}: {error}") from None
        finally:
            self._requests.pop(request, None)

    async def request(
        self,
        subject: str,
        payload: Mapping[str, Any],
        timeout: float = 30,
        headers: dict[str, str] | None = None,
    ) -> dict[str, Any]:
        """Sends a JSON request to a service. An error reply is raised as a `DonegateError`."""
        data = json.dumps(payload, ensure_ascii=False).encode()
        answer: dict[str, Any] = json.loads((await self.request_raw(subject, data, headers, timeout)).data)
        if "error" in answer:
            raise _error_from_reply(answer["error"]["code"], answer["error"]["message"])
        return answer

    async def store(self, subject: str, data: bytes, headers: dict[str, str] | None = None) -> int:
        """Publishes a message, waits until a stream has it on disk, and returns its sequence."""
        return int(
            _parse_api_reply(await self.confirm(subject, self.request_raw(subject, data, headers)))["seq"]
        )

    async def confirm[Result](self, subject: str, write: Awaitable[Result]) -> Result:
        """Awaits a write to a stream. If it times out, asks the server for the cause."""
        try:
            return await write
        except RequestTimeout as error:
            if isinstance(error, NoResponders) or not self.nc.is_connected:
                raise
        problem = await self.server_problem()
        if problem and is_out_of_space(problem):
            raise StorageFull(
                f"the bus cannot store anything, because its disk filled up ({problem}). Free some space. "
                "A local stack then resumes by itself; any other NATS server needs a restart."
            )
        cause = problem or "is its disk full?"
        raise RequestTimeout(
            f"the bus did not confirm a write to {subject} ({cause}). Run `donegate doctor`."
        )

    async def server_problem(self) -> str | None:
        """Returns the error from the server's health check: empty if healthy, and None if unknown."""
        if self.api != INSIDE_API:
            return None
        try:
            answer = json.loads((await self.request_raw(HEALTH, b"", timeout=2)).data)
        except RequestTimeout, Refused:
            return None
        return str(answer.get("data", {}).get("error", ""))

    async def call(self, operation: str, payload: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Calls JetStream's API, such as `STREAM.INFO.GOALS`."""
        data = json.dumps(payload).encode() if payload else b""
        return _parse_api_reply(await self.request_raw(f"{self.api}.{operation}", data, timeout=10))

    async def call_or_none(
        self, operation: str, missing: int, payload: Mapping[str, Any] | None = None
    ) -> dict[str, Any] | None:
        """Like `call`, but returns None for the error number that means "not found"."""
        try:
            return await self.call(operation, payload)
        except JetStreamError as error:
            if error.number != missing:
                raise
            return None

    @asynccontextmanager
    async def subscribed(
        self, subject: str, on_message: Callable[[Msg], Awaitable[None]]
    ) -> AsyncIterator[None]:
        subscription = await self.nc.subscribe(subject, cb=on_message)
        try:
            yield
        finally:
            with suppress(nats.errors.Error):
                await subscription.unsubscribe()

    async def _on_error(self, error: Exception) -> None:
        # A server that rejects the login also disconnects. The reset must not hide the reason.
        if self._last_error is None or not isinstance(error, ConnectionError | TimeoutError):
            self._last_error = error
        log.debug("NATS: %s", error)
        # The server reports a forbidden publish separately, so its request would wait for the timeout.
        if denied := re.search(r'permissions violation for publish to "(.+?)"', str(error), re.IGNORECASE):
            # Not every server's configuration has the health check.
            if denied[1].lower() != HEALTH.lower():
                log.warning("NATS: %s", error)
            for request, subject in list(self._requests.items()):
                if subject.lower() == denied[1].lower():
                    del self._requests[request]
                    request.cancel()


def require_size(subject: str, data: bytes) -> None:
    if len(data) > MAX_PAYLOAD:
        raise BadInput(f"a message for {subject} has {len(data):,} bytes; the limit is {MAX_PAYLOAD:,}")


def _parse_api_reply(message: Msg) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(message.data)
    if "error" in answer:
        raise JetStreamError(answer["error"])
    return answer


def _error_from_reply(code: str, message: str) -> DonegateError:
    if code in ("bad_input", "no_model"):
        return BadInput(message, code=code)
    if code in ("unavailable", "storage_full", "internal"):
        return Unavailable(message, code=code)
    return Refused(message, code=code)
