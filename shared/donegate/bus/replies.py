"""Turns a request handler's result or error into its reply."""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

import nats.errors
from nats.aio.msg import Msg
from pydantic import BaseModel

from donegate import telemetry
from donegate.bus.connection import Bus, RequestTimeout, require_size
from donegate.bus.layout import MAX_PAYLOAD
from donegate.core.masking.known import masking_scope
from donegate.core.masking.text import mask_text
from donegate.errors import DonegateError, Refused, Unavailable

log = logging.getLogger(__name__)

Answer = BaseModel | Mapping[str, Any]


async def reply(bus: Bus, service: str, request: Msg, handle: Callable[[], Awaitable[Answer]]) -> None:
    with masking_scope():
        try:
            require_size(request.subject, request.data)
            with telemetry.continuing(request.headers):
                data = _encode(await handle())
        except DonegateError as error:
            data = _encode_error(error)
        except Exception as error:
            log.exception("failed on %s", request.subject)
            data = _encode_error(
                Unavailable(f"{service} failed with {type(error).__name__}", code="internal")
            )
    if request.reply:
        with suppress(nats.errors.Error):
            await bus.nc.publish(request.reply, data)


def _encode(answer: Answer) -> bytes:
    if isinstance(answer, BaseModel):
        data = answer.model_dump_json().encode()
    else:
        data = json.dumps(answer, ensure_ascii=False).encode()
    if len(data) > MAX_PAYLOAD:
        raise Refused("the answer is too large for a message: ask for a smaller page", code="too_large")
    return data


def _encode_error(error: DonegateError) -> bytes:
    # After the service's own request timed out, the command may be stored, so the client must retry it.
    code = Unavailable.code if isinstance(error, RequestTimeout) else error.code
    return json.dumps({"error": {"code": code, "message": mask_text(error.message)[:20_000]}}).encode()
