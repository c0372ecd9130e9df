import subprocess
import sys

import pytest

from donegate.errors import BadInput
from donegate.jury.panel import configured_panel
from donegate.settings import Settings, load_settings


def test_a_panel_from_a_table_and_from_a_variable(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "donegate.toml").write_text('[jurors]\nz = "openai/z"\ny = "gemini/y"\n')
    monkeypatch.setenv("DONEGATE_CONFIG", "donegate.toml")
    assert list(configured_panel(load_settings()).items()) == [("z", "openai/z"), ("y", "gemini/y")]
    monkeypatch.setenv("DONEGATE_JURORS", "a=ollama/qwen3:8b, b")
    assert configured_panel(load_settings()) == {"a": "ollama/qwen3:8b", "b": ""}


@pytest.mark.parametrize("jurors", ["a=x,a=y", "a.b=x", "openai/gpt", "*=x", "=x"])
def test_a_bad_panel_is_refused(monkeypatch, jurors):
    monkeypatch.setenv("DONEGATE_JURORS", jurors)
    with pytest.raises(BadInput, match="DONEGATE_JURORS"):
        load_settings()


@pytest.mark.parametrize(
    ("options", "panel"),
    [
        ({}, {}),
        ({"model": "anthropic/claude-x"}, {"anthropic": "anthropic/claude-x"}),
        ({"model": "mistral/large"}, {"default": "mistral/large"}),
        ({"worker_model": "bedrock/anthropic.claude-x"}, {"default": "bedrock/anthropic.claude-x"}),
        ({"model": "gpt-x"}, {"openai": "gpt-x"}),
    ],
)
def test_an_api_key_adds_no_juror(monkeypatch, options, panel):
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{provider}_API_KEY", "test")
    assert configured_panel(Settings(**options)) == panel


def test_knowing_the_panel_imports_nothing_heavy():
    code = "import sys, donegate.jury.panel; print({'litellm', 'nats', 'faststream'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
