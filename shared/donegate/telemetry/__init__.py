"""Spans and metrics. They do nothing, and OpenTelemetry is not imported, without OTEL_* settings.

Attributes hold names and numbers only: a message or an error's text may quote a Secret.
"""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from donegate.telemetry.sdk import Sdk

Attributes = dict[str, str | int | float]
Kind = Literal["INTERNAL", "CLIENT", "SERVER", "CONSUMER"]

# For log lines.
current_goal: ContextVar[str | None] = ContextVar("current_goal", default=None)

_sdk: Sdk | None = None
_ENDPOINT_SETTINGS = ("ENDPOINT", "TRACES_ENDPOINT", "METRICS_ENDPOINT")


@contextmanager
def start(service: str) -> Iterator[None]:
    global _sdk
    has_endpoint = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{name}") for name in _ENDPOINT_SETTINGS)
    if _sdk or not has_endpoint or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        yield
        return
    from donegate.telemetry.sdk import Sdk

    _sdk = sdk = Sdk(service)
    try:
        yield
    finally:
        _sdk = None
        sdk.close()


def is_on() -> bool:
    return _sdk is not None


def span(
    name: str,
    attributes: Attributes | None = None,
    *,
    parent: str | None = None,
    kind: Kind = "INTERNAL",
) -> AbstractContextManager[Attributes]:
    """Records a span around the block, which may add attributes. `parent` is a traceparent."""
    attributes = attributes or {}
    return _sdk.span(name, attributes, parent, kind) if _sdk else nullcontext(attributes)


def continuing(headers: Mapping[str, str] | None) -> AbstractContextManager[None]:
    """Continues the trace that a message's headers name."""
    return _sdk.continuing(headers.get("traceparent")) if _sdk and headers else nullcontext()


def traceparent() -> str | None:
    return _sdk.traceparent() if _sdk else None


def traceparent_or_new() -> str:
    """Returns a traceparent even if tracing is off, so that subscribers can group their own spans."""
    return traceparent() or f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-00"


def measure(metric: str, value: float, attributes: Attributes) -> None:
    if _sdk:
        _sdk.measure(metric, value, attributes)
