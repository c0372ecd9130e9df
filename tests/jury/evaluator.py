from functools import partial

from donegate.bus.layout import EVALUATE
from donegate.jury.panel import Jury
from donegate.rubrics.store import RubricStore
from donegate_grader.evaluation import evaluate


async def start_evaluator(nats, settings):
    """Start a grader that serves only `donegate.evaluate`, and so needs no cluster."""
    service = await nats.service("grader")
    service.answer(EVALUATE, partial(evaluate, Jury(service.bus, settings), RubricStore(service.bus)))
    await nats.start(service)
