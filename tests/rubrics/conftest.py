import pytest

from donegate.rubrics.client import RubricClient
from donegate.settings import Settings
from donegate_grader.juror import app
from donegate_rubric_gen.app import register
from tests.rubrics.calls import write_rows


@pytest.fixture
async def library(nats):
    return RubricClient((await nats.bus("approver")).request)


@pytest.fixture
def start(nats):
    """Starts a replica of the service, and a juror if the settings have a panel."""

    async def start(**overrides):
        settings = Settings(**{"retry_delay": 0.05} | overrides)
        service = await nats.service("rubric-gen", settings)
        register(service, settings)
        await nats.start(service)
        for name, model in settings.jurors.items():
            seat = await nats.service(f"juror-{name}", settings)
            app.register(seat, name, model, settings)
            await nats.start(seat)

    return start


@pytest.fixture
def generate(library, tmp_path):
    async def generate(rows, **options):
        return await library.generate(write_rows(tmp_path / "calls.jsonl", rows), **options)

    return generate
