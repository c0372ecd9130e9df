import resource

from donegate.settings import Settings
from donegate_local.services import connect_service


async def test_a_service_raises_the_open_file_limit(nats, sandbox):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (512, before[1]))
    try:
        settings = Settings(kubeconfig=str(sandbox.kubeconfig))
        async with await connect_service("grader", nats.url("grader"), settings):
            assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == min(10_240, before[1])
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
