import pytest

from donegate.errors import BadInput
from donegate.settings import load_settings


def test_a_file_saved_on_windows_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "donegate.toml").write_bytes(b"\xef\xbb\xbfmax_attempts = 7\r\n")
    assert load_settings().max_attempts == 7


def test_a_mistake_is_named_by_its_whole_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "donegate.toml").write_text("[health_rules.Database]\nbroken = 'false'")
    monkeypatch.setenv("DONEGATE_CONFIG", "donegate.toml")
    with pytest.raises(BadInput, match=r"health_rules\.Database\.healthy"):
        load_settings()


def test_the_log_level_may_be_in_lower_case(monkeypatch):
    monkeypatch.setenv("DONEGATE_LOG_LEVEL", "debug")
    assert load_settings().log_level == "DEBUG"
