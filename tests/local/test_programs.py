import asyncio
import subprocess
import sys

import pytest

from donegate.errors import Unavailable
from donegate_local import conda_forge, debian
from donegate_local.downloads import UnsupportedPlatform
from donegate_local.programs import program


def write_program(folder, name, version):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / name
    path.write_text(f'#!/bin/sh\necho asked >> "$0.calls"\necho "{version}"\n')
    path.chmod(0o755)
    return path


class Source:
    """Takes the place of a package archive."""

    def __init__(self, program=None, version=None, error=None):
        self.program, self.version, self.error, self.fetches = program, version, error, 0

    async def __call__(self, *arguments):
        self.fetches += 1
        prefix = arguments[-1] / "prefix"
        write_program(prefix / "bin", self.program or "half-written", self.version)
        await asyncio.sleep(0.01)
        if self.error:
            raise self.error
        return prefix


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """An empty PATH and cache, and archives that offer what the test says."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def offer(conda=None, apt=None):
        monkeypatch.setattr(
            conda_forge, "fetch", conda or Source(error=UnsupportedPlatform("not on conda-forge"))
        )
        monkeypatch.setattr(debian, "fetch", apt or Source(error=UnsupportedPlatform("no apt")))

    offer()
    return offer


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("nats-server", "nats-server: v2.12.0"),
        ("nats-server", "nats-server: v3.0.0-RC.1"),
        ("helm", "v3.14.2+gc309b6f"),
        ("helm", "v4.2.0+g0"),
        ("kubectl", "Client Version: v1.30.1"),
    ],
)
async def test_a_recent_program_on_path_is_used_and_asked_its_version_once(machine, tmp_path, name, version):
    path = write_program(tmp_path / "bin", name, version)
    assert [await program(name), await program(name)] == [path, path]
    assert (tmp_path / "bin" / f"{name}.calls").read_text() == "asked\n"


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("nats-server", "nats-server: v2.9.10"),
        ("nats-server", "nats-server: v2.10.27"),
        ("nats-server", "no version here"),
        ("helm", "Client: v2.17.0"),
        ("helm", "v5.0.0"),
    ],
)
async def test_an_unsuitable_program_on_path_is_passed_over(machine, tmp_path, name, version):
    write_program(tmp_path / "bin", name, version)
    machine(conda=Source(name))
    assert (await program(name)).is_relative_to(tmp_path / "cache")


async def test_a_downgrade_on_path_is_noticed(machine, tmp_path):
    path = write_program(tmp_path / "bin", "nats-server", "v2.12.10")
    assert await program("nats-server") == path
    write_program(tmp_path / "bin", "nats-server", "v2.9.1")
    with pytest.raises(Unavailable):
        await program("nats-server")


async def test_concurrent_callers_share_one_download(machine):
    machine(conda=(source := Source("etcd")))
    paths = await asyncio.gather(*(program("etcd") for _ in range(5)))
    assert source.fetches == 1
    assert len(set(paths)) == 1 and paths[0].exists()


async def test_a_broken_download_leaves_nothing_that_counts_as_installed(machine):
    machine(conda=Source("etcd", "half", Unavailable("connection reset")))
    with pytest.raises(Unavailable, match="connection reset") as raised:
        await program("etcd")
    assert not isinstance(raised.value, UnsupportedPlatform)
    machine(conda=Source("etcd", "whole"))
    assert "whole" in (await program("etcd")).read_text()


async def test_debian_supplies_nats_where_conda_forge_cannot(machine):
    machine(apt=Source("nats-server", "v2.15.0"))
    assert "v2.15.0" in (await program("nats-server")).read_text()


async def test_with_no_good_source_the_message_says_how_to_install(machine):
    machine(apt=Source("nats-server", "v2.10.0"))
    with pytest.raises(UnsupportedPlatform, match=r"(?s)not on conda-forge.*too old.*2\.12 or newer on PATH"):
        await program("nats-server")


async def test_an_unwritable_cache_names_the_setting(machine, tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(Unavailable, match="XDG_CACHE_HOME"):
        await program("etcd")


@pytest.mark.integration
async def test_the_real_nats_server_runs_and_is_found_again_without_heavy_imports():
    path = await program("nats-server")
    assert "nats-server: v" in await asyncio.to_thread(
        subprocess.check_output, [path, "--version"], text=True
    )
    script = (
        "import asyncio, sys; from donegate_local.programs import program;"
        "print(asyncio.run(program('nats-server')), {'rattler', 'pydantic', 'rich'} & set(sys.modules))"
    )
    printed = await asyncio.to_thread(subprocess.check_output, [sys.executable, "-c", script], text=True)
    assert printed == f"{path} set()\n"
