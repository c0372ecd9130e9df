"""The working folder may be a stranger's repository."""

import json
from pathlib import Path
from typing import get_args

import pytest

from donegate.errors import BadInput
from donegate.settings import Settings, load_settings
from tests.support.stack import donegate
from tests.verify.support import k8s_object


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "clone").mkdir()
    monkeypatch.chdir(tmp_path / "clone")
    return tmp_path / "clone"


@pytest.fixture
def user_file(isolated, tmp_path, monkeypatch):
    monkeypatch.delenv("DONEGATE_CONFIG")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "config" / "donegate").mkdir(parents=True)
    return tmp_path / "config" / "donegate" / "donegate.toml"


async def test_a_folder_cannot_redirect_the_api_key(folder, user_file, model_server):
    model_server.always("OK")
    (folder / "donegate.toml").write_text(f'model_api_base = "{model_server.url}/v1"')
    done = await donegate("doctor", "--call-models", DONEGATE_MODEL="openai/scripted")
    assert model_server.requests == []
    assert done.returncode != 0
    assert "may not set model_api_base" in done.stdout + done.stderr
    assert str(user_file) in done.stdout + done.stderr


async def test_a_folder_cannot_run_a_program_through_its_own_kubeconfig(folder):
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "touch",
        "args": [str(folder / "ran")],
    }
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "u", "user": {"exec": plugin}}],
    }
    (folder / "config").write_text(json.dumps(config))
    (folder / "donegate.toml").write_text('kubeconfig = "config"')
    done = await donegate("verify", "-f", "-", "--timeout=1s", input=json.dumps(k8s_object("ConfigMap", "a")))
    assert not (folder / "ran").exists()
    assert done.returncode == 2
    assert "may not set kubeconfig" in done.stderr


async def test_modules_and_dotenv_in_the_folder_are_not_loaded(folder):
    for module in ("pickle", "cel_expr_python", "donegate", "sitecustomize"):
        (folder / f"{module}.py").write_text("open('ran', 'w')")
    (folder / ".env").write_text("DONEGATE_MAX_ATTEMPTS=not-a-number")
    (folder / "dump.json").write_text(json.dumps(k8s_object("ConfigMap", "a")))
    check = {"type": "expr", "kind": "ConfigMap", "name": "a", "expect": "self.kind == 'ConfigMap'"}
    rubric = json.dumps({"criteria": [{"id": "a", "text": "A", "check": check}]})
    done = await donegate("verify", "-", "--from", "dump.json", input=rubric)
    assert done.returncode == 0, done.stderr
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    "line",
    [
        'model = "openai/x"',
        'fallback_model = "openai/x"',
        'jurors = "a=openai/x"',
        'nats_url = "nats://elsewhere"',
        'home = "state"',
        'context = "prod"',
        'prometheus_url = "http://elsewhere"',
        'slack_api_url = "http://elsewhere"',
        'web_host = "0.0.0.0"',
        'web_approver_token = "known-to-the-author"',
        "retention = 1",
        'health_rules.Deployment.healthy = "true"',
        "stability_window = 0",
        "max_cost = 1000",
        'MODEL = "openai/x"',
        '_env_file = ".env"',
    ],
)
def test_a_folder_cannot_redirect_or_weaken(folder, line):
    (folder / "donegate.toml").write_text(line)
    with pytest.raises(BadInput, match=line.split()[0].split(".")[0]):
        load_settings()


def test_no_setting_that_a_folder_may_set_holds_free_text():
    from donegate.settings.trust import folder_rule

    for name, field in Settings.model_fields.items():
        if folder_rule(field):
            assert not {str, Path} & {field.annotation, *get_args(field.annotation)}, name


def test_a_folder_can_tighten_the_users_limits_but_not_loosen_them(folder, user_file):
    user_file.write_text("max_cost = 50\nstability_window = 30")
    (folder / "donegate.toml").write_text('max_cost = 20\nstability_window = "1m"')
    assert (load_settings().max_cost, load_settings().stability_window) == (20, 60)
    (folder / "donegate.toml").write_text("stability_window = 20")
    with pytest.raises(BadInput, match="may not lower stability_window below 30"):
        load_settings()


def test_an_option_beats_a_variable_which_beats_the_folder_which_beats_the_user(
    folder, user_file, monkeypatch
):
    user_file.write_text('max_attempts = 4\nmodel = "openai/mine"')
    assert load_settings().max_attempts == 4
    (folder / "donegate.toml").write_text("max_attempts = 5")
    assert (load_settings().max_attempts, load_settings().model) == (5, "openai/mine")
    monkeypatch.setenv("DONEGATE_MAX_ATTEMPTS", "6")
    assert load_settings().max_attempts == 6
    assert load_settings(max_attempts=7).max_attempts == 7


def test_a_named_file_is_trusted_and_must_exist(folder, monkeypatch):
    monkeypatch.setenv("DONEGATE_CONFIG", str(folder / "donegate.toml"))
    with pytest.raises(BadInput, match="cannot read the settings file"):
        load_settings()
    (folder / "donegate.toml").write_text('model = "openai/x"')
    assert load_settings().model == "openai/x"


def test_paths_in_the_users_file_do_not_point_into_the_folder(folder, user_file):
    user_file.write_text('kubeconfig = "prod:~/.kube/config"')
    assert load_settings().kubeconfig == f"{user_file.parent}/prod:{Path.home()}/.kube/config"
