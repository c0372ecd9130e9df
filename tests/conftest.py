import os
import signal

import pytest
from hypothesis import settings

pytest_plugins = [f"tests.support.{name}" for name in ("clusters", "bus", "model_server", "stack")]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Every fixture that needs NATS, a cluster or a model is built on one of these.
SERVER_FIXTURES = {"nats", "sandbox", "live_cluster", "model_server"}


def pytest_itemcollected(item):
    # `donegate` is the helper in tests/support/stack.py.
    runs_the_command = callable(getattr(item.module, "donegate", None))
    if runs_the_command or SERVER_FIXTURES & set(item.fixturenames):
        item.add_marker(pytest.mark.integration)


@pytest.fixture
def masking():
    """Secret values that the test teaches are masked until it ends."""
    from donegate.core.masking.known import masking_scope

    with masking_scope():
        yield


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test can reach the developer's cluster, stack or model provider by accident."""
    for name in list(os.environ):
        if (
            name.endswith("_API_KEY")
            or name.startswith("OTEL_")
            or (name.startswith("DONEGATE_") and not name.startswith("DONEGATE_TEST_"))
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.setenv("DONEGATE_CONFIG", os.devnull)
    monkeypatch.setenv("DONEGATE_HOME", str(tmp_path / "home"))
