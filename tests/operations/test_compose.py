"""What compose.yaml must hold to. test_installed.py runs it."""

import re
import subprocess

import pytest
import yaml

from donegate.bus.accounts import ROLES, users
from donegate.jury.panel import configured_panel
from donegate.settings import Settings
from tests.operations.programs import CHART, ROOT
from tests.support.bus import IMAGE

TEXT = (ROOT / "compose.yaml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]
JURORS = [name.removeprefix("juror-") for name in SERVICES if name.startswith("juror-")]
SERVED = {name: one for name, one in SERVICES.items() if one.get("command", [""])[0] == "serve"}


def test_every_service_runs_unprivileged_and_with_a_health_check_once_the_bus_is_provisioned():
    assert sorted(SERVED) == sorted({*users(JURORS)} - {"admin", *ROLES})
    for service in SERVED.values():
        assert (service["user"], service["read_only"], "cap_add" in service) == ("10001:10001", True, False)
        assert service["healthcheck"]["test"]
        assert service["depends_on"] == {"provision": {"condition": "service_completed_successfully"}}


def test_each_service_mounts_only_its_own_password_and_only_the_worker_may_write_to_the_cluster():
    others = {"planner": ["cluster-reader"], "grader": ["cluster-reader"], "worker": ["cluster-writer"]}
    for name, service in SERVED.items():
        mounted = [volume.partition(":")[0] for volume in service["volumes"]]
        assert mounted == [name, *(others | {"web": ["web-tokens"]}).get(name, [])]
        assert f"{name}:/bus/users/{name}" in SERVICES["setup"]["volumes"]


def test_a_juror_has_one_providers_key_and_the_grader_has_none():
    def keys(name):
        return [variable for variable in SERVICES[name]["environment"] if variable.endswith("_API_KEY")]

    assert [keys(f"juror-{name}") for name in ("claude", "gpt", "gemini")] == [
        [key] for key in keys("worker")
    ]
    assert keys("juror-default") == keys("worker")
    assert keys("grader") == keys("web") == []


def test_no_model_has_a_default():
    assert set(re.findall(r"_MODEL:-([^$}]*)\}", TEXT)) == {"", "none"}
    assert set(SERVICES["setup"]["environment"]["DONEGATE_JURORS"].split(",")) == set(JURORS)


@pytest.mark.parametrize("setting", ["model", "worker_model", "planner_model", "rubric_model"])
def test_any_one_model_gives_a_juror_that_has_a_container(setting):
    model = "anthropic/claude-x"

    def interpolated(text):
        """Compose takes `:-` and `:+` from the shell."""
        environment = {f"DONEGATE_{setting.upper()}": model}
        return subprocess.check_output(
            ["/bin/sh", "-c", f'echo "{text}"'], env=environment, text=True
        ).strip()

    jurors = interpolated(SERVICES["grader"]["environment"]["DONEGATE_JURORS"])
    [name] = configured_panel(Settings(jurors=jurors, **{setting: model}))
    assert interpolated(SERVICES[f"juror-{name}"]["command"][-1]) == model


def test_ports_are_on_loopback():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


def test_no_variable_is_required_and_each_that_is_passed_on_is_a_setting():
    assert not re.findall(r"(?<!\$)\$\{\w+(?::?\?[^}]*)?\}", TEXT)
    passed = {name for service in SERVED.values() for name in service["environment"]}
    ours = {name.removeprefix("DONEGATE_").lower() for name in passed if name.startswith("DONEGATE_")}
    assert ours <= Settings.model_fields.keys()


def test_compose_the_chart_and_the_tests_use_one_nats_image():
    chart = yaml.safe_load((CHART / "values.yaml").read_text())
    assert SERVICES["nats"]["image"] == chart["nats"]["image"] == IMAGE
