"""Wires the rubric service."""

from collections.abc import Awaitable, Callable

from donegate.bus.service import Service
from donegate.core.objects import Data
from donegate.core.payloads import parse
from donegate.jury.panel import Jury
from donegate.llm.model import model_for
from donegate.rubrics.messages import (
    COMMAND,
    QUERY,
    EditRubric,
    Generate,
    Import,
    Pin,
    RubricName,
    RubricPageQuery,
    Versioned,
)
from donegate.rubrics.store import RubricStore
from donegate.settings import Settings
from donegate_rubric_gen.generation.runs import Runs
from donegate_rubric_gen.generation.scheduler import Generator
from donegate_rubric_gen.library import Library


def register(service: Service, settings: Settings) -> None:
    bus = service.bus
    runs = Runs(bus, settings.lease)
    library = Library(bus, RubricStore(bus), runs, settings.rubric_window)
    jury = Jury(bus, settings)
    generator = Generator(
        bus, settings, runs, model_for("rubric-gen", settings), jury if jury.names else None
    )

    def answer[Request: Data](
        subject: str, request: type[Request], handler: Callable[[Request], Awaitable[Data]]
    ) -> None:
        service.answer(subject, lambda _, payload: handler(parse(request, payload or b"{}")))

    answer(f"{QUERY}.list", RubricPageQuery, library.list)
    answer(f"{QUERY}.show", Versioned, library.show)
    answer(f"{QUERY}.load", RubricName, library.load)
    answer(f"{COMMAND}.generate", Generate, generator.on_demand)
    answer(f"{COMMAND}.promote", Versioned, library.promote)
    answer(f"{COMMAND}.edit", EditRubric, library.edit)
    answer(f"{COMMAND}.pin", Pin, library.pin)
    answer(f"{COMMAND}.retire", RubricName, library.retire)
    answer(f"{COMMAND}.import", Import, library.import_)
    if settings.rubric_interval:
        service.background(generator.on_schedule)
