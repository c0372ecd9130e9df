import threading

import pytest

from donegate.jury.panel import Jury
from donegate.settings import Settings
from donegate_grader.juror import app

PANEL = {"a": "openai/a", "b": "anthropic/b", "c": "gemini/c"}


class JurySetup:
    """Jurors a, b and c on a real bus, each with a scripted model of its own name and wire format."""

    def __init__(self, nats, models):
        self.nats, self.models = nats, models
        self.released = threading.Event()

    def settings(self, **options):
        return Settings(**{"jurors": PANEL, "retry_delay": 0.05, "model_retries": 0} | options)

    async def start_jurors(self, **replies):
        for name, reply in replies.items():
            self.models.always(reply, model=name)
            service = await self.nats.service(f"juror-{name}", self.settings())
            app.register(service, name, PANEL[name], self.settings(fallback_model="openai/spare"))
            await self.nats.start(service)

    async def jury(self, user="grader", **options):
        return Jury(await self.nats.bus(user), self.settings(**options))

    def held(self, reply):
        """The reply, once `released` is set."""
        return lambda request: self.released.wait() and reply(request)

    @property
    def asked(self):
        return "".join(sorted(request.model for request in self.models.requests))


@pytest.fixture
def jury_setup(nats, model_server):
    jury_setup = JurySetup(nats, model_server)
    yield jury_setup
    jury_setup.released.set()
