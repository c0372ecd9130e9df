"""Connects a service by name, and registers its routes. `up`, `serve` and the tests all use this."""

from functools import partial

from donegate.bus.service import Service
from donegate.goal.assignment import Assignment
from donegate.settings import Settings
from donegate_local.programs import program

helm = partial(program, "helm")


async def connect_service(
    name: str, url: str, settings: Settings, *, model: str = "", temporary: bool = False
) -> Service:
    """Returns a service for `async with`. A juror is named `juror-NAME`, and needs a model."""
    service = await Service.connect(name, url, settings)
    try:
        _register(service, settings, model, Assignment(temporary))
    except BaseException:
        await service.bus.close()
        raise
    return service


def _register(service: Service, settings: Settings, model: str, assignment: Assignment) -> None:
    # A process imports only the service that it runs.
    match service.name:
        case "planner":
            from donegate_planner import app as planner

            planner.register(service, settings, helm, assignment)
        case "worker":
            from donegate_worker import app as worker

            worker.register(service, settings, helm, assignment)
        case "grader":
            from donegate_grader import app as grader

            grader.register(service, settings, assignment)
        case "rubric-gen":
            from donegate_rubric_gen import app as rubric_gen

            rubric_gen.register(service, settings)
        case _:
            from donegate_grader.juror import app

            app.register(service, service.name.removeprefix("juror-"), model, settings)
