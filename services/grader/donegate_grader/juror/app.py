"""A juror's route: it takes ballots and casts votes. It has no access to the cluster or the goal log."""

from functools import partial

from donegate.bus.layout import juror_consumer
from donegate.bus.service import Service
from donegate.errors import BadInput
from donegate.llm.model import Model
from donegate.settings import Settings
from donegate_grader.juror.voting import vote


def register(service: Service, name: str, model: str, settings: Settings) -> None:
    if not model:
        raise BadInput(f"the juror {name} has no model: give --model, or {name}=MODEL in DONEGATE_JURORS")
    # No fallback: two jurors that fell back to the same model would be a majority with one opinion.
    juror = Model(f"juror:{name}", model, settings)
    service.consume(juror_consumer(name), partial(vote, service.bus, name, juror), slots=settings.juror_slots)
