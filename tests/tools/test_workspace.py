import subprocess

import pytest

from donegate.errors import BadInput
from donegate.tools import workspace
from donegate.tools.workspace import snapshot_workspace


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "repo"
    (folder / "deploy").mkdir(parents=True)
    (folder / "deploy/app.yaml").write_bytes(b"\xef\xbb\xbfa: 1\r\n")
    return folder


def test_credentials_binaries_and_links_out_are_left_out(folder, tmp_path):
    for name in (".env", ".env.production", "tls.key", "id_rsa", "../outside"):
        (folder / name).write_text("private")
    (folder / "logo.png").write_bytes(b"\x89PNG\0")
    (folder / "out").symlink_to(tmp_path / "outside")
    (folder / "settings").symlink_to(folder / ".env")
    (folder / "loop").symlink_to(folder / "loop")
    assert snapshot_workspace(folder) == {"deploy/app.yaml": "a: 1\n"}


def test_what_git_ignores_is_left_out(folder):
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    (folder / ".gitignore").write_text("*.log\n")
    (folder / "deploy/run.log").write_text("noise")
    assert list(snapshot_workspace(folder / "deploy")) == ["app.yaml"]


def test_limits_are_stated(folder, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_FILE_BYTES", 3)
    assert snapshot_workspace(folder)["deploy/app.yaml"].startswith("[Left out")
    monkeypatch.setattr(workspace, "MAX_BYTES", 3)
    with pytest.raises(BadInput, match="over the limit"):
        snapshot_workspace(folder)
    with pytest.raises(BadInput, match="not a folder"):
        snapshot_workspace(folder / "missing")
