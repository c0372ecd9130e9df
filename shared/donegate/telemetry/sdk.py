"""Sets up the OpenTelemetry SDK to export OTLP over HTTP, from the standard OTEL_* settings."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry import context, trace
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from donegate.errors import BadInput
from donegate.telemetry import Attributes, Kind

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15, 30, 60, 120, 300, 600)
_TOKENS = tuple(4**power for power in range(11))
_Record = Callable[[float, Attributes], None]
_W3C = TraceContextTextMapPropagator()


class Sdk:
    def __init__(self, service: str) -> None:
        if os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL", "") not in ("", "http/protobuf"):
            raise BadInput(
                "OTEL_EXPORTER_OTLP_PROTOCOL: only http/protobuf is supported, usually on port 4318"
            )
        resource = Resource.create({"service.name": service}).merge(OTELResourceDetector().detect())
        self._traces = TracerProvider(resource=resource, shutdown_on_exit=False)
        if _exports("TRACES"):
            self._traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        readers = [PeriodicExportingMetricReader(OTLPMetricExporter())] if _exports("METRICS") else []
        self._metrics = MeterProvider(readers, resource, shutdown_on_exit=False)
        self._tracer = self._traces.get_tracer("donegate")
        meter = self._metrics.get_meter("donegate")

        def histogram(name: str, unit: str, buckets: tuple[float, ...]) -> _Record:
            return meter.create_histogram(name, unit, explicit_bucket_boundaries_advisory=buckets).record

        self._instruments: dict[str, _Record] = {
            "goals": meter.create_counter("donegate.goals", "{goal}").add,
            "attempts": meter.create_counter("donegate.attempts", "{attempt}").add,
            "verdict": histogram("donegate.verdict.duration", "s", _SECONDS),
            "lag": meter.create_gauge("donegate.consumer.lag", "{message}").set,
            "cost": meter.create_counter("donegate.model.cost", "{USD}").add,
            "tokens": histogram("gen_ai.client.token.usage", "{token}", _TOKENS),
            "model": histogram("gen_ai.client.operation.duration", "s", _SECONDS),
        }

    @contextmanager
    def span(self, name: str, attributes: Attributes, parent: str | None, kind: Kind) -> Iterator[Attributes]:
        with (
            self.continuing(parent),
            self._tracer.start_as_current_span(
                name,
                kind=trace.SpanKind[kind],
                record_exception=False,
                set_status_on_exception=False,
            ) as span,
        ):
            try:
                yield attributes
            except Exception as error:
                attributes["error.type"] = type(error).__name__
                span.set_status(trace.StatusCode.ERROR)
                raise
            finally:
                span.set_attributes(attributes)

    @contextmanager
    def continuing(self, traceparent: str | None) -> Iterator[None]:
        parent = _W3C.extract({"traceparent": traceparent}) if traceparent else context.get_current()
        token = context.attach(parent)
        try:
            yield
        finally:
            context.detach(token)

    def traceparent(self) -> str | None:
        carrier: dict[str, str] = {}
        _W3C.inject(carrier)
        return carrier.get("traceparent")

    def measure(self, metric: str, value: float, attributes: Attributes) -> None:
        self._instruments[metric](value, attributes)

    def close(self) -> None:
        self._traces.shutdown()
        self._metrics.shutdown(timeout_millis=5000)


def _exports(signal: str) -> bool:
    has_address = os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get(
        f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT"
    )
    return bool(has_address) and os.environ.get(f"OTEL_{signal}_EXPORTER") != "none"
