"""nats-py's client, proof against what a publisher may put in a subject or a header, with a sure flush."""

from nats.aio.client import DEFAULT_FLUSH_TIMEOUT, Client
from nats.aio.msg import Msg


class NatsClient(Client):
    """An exception while it reads a message ends nats-py's read loop, and it still looks connected."""

    async def _process_headers(self, headers: bytes) -> dict[str, str] | None:
        try:
            return await super()._process_headers(headers)
        except IndexError, UnicodeDecodeError:
            return None

    def _build_message(
        self, sid: int, subject: bytes, reply: bytes, data: bytes, headers: dict[str, str] | None
    ) -> Msg:
        # A fetch would take a stored message with this header for the server's own word, and drop it.
        if headers and reply.startswith(b"$JS.ACK."):
            headers.pop("Status", None)
        return Msg(
            self, subject.decode(errors="replace"), reply.decode(errors="replace"), data, headers, _sid=sid
        )

    async def flush(self, timeout: int = DEFAULT_FLUSH_TIMEOUT) -> None:
        """Its ping overtakes what is still buffered, so only a second one proves that all has arrived."""
        await super().flush(timeout)
        await super().flush(timeout)
