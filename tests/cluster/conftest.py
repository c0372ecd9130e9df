import pytest

from donegate.cluster.api import connect
from donegate.cluster.reader import Reader
from donegate_worker.apply.writer import Writer


@pytest.fixture
async def api(sandbox):
    async with await connect(sandbox.kubeconfig) as api:
        yield api


@pytest.fixture
def reader(api):
    return Reader(api)


@pytest.fixture
def writer(api):
    return Writer(api)
