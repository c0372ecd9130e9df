"""Commands that bring their own stack, share one, or run at a terminal."""

import asyncio
import json
import os
import pty
import signal
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE

from tests.support.manifests import config_map, live, workload
from tests.support.stack import DONEGATE, donegate
from tests.support.waiting import eventually


@asynccontextmanager
async def started(*arguments, **streams):
    process = await asyncio.create_subprocess_exec(DONEGATE, *arguments, **({"stderr": PIPE} | streams))
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


def servers_of(home):
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [command] * (str(home).encode() in command.read_bytes())
        except OSError:
            continue
    return found


async def test_run_starts_a_stack_for_itself_and_the_store_outlives_it(write, namespace, tmp_path):
    done = await donegate("run", "-f", write(config_map(a="1")), "-n", namespace, "--yes", "--json")
    assert done.returncode == 0, done.stderr
    assert not servers_of(tmp_path / "home")
    assert json.loads(done.stdout)["id"] in (await donegate("list")).stdout
    assert (tmp_path / "home/nats/access.json").stat().st_mode & 0o077 == 0
    assert (await donegate("url")).returncode == 3


async def test_a_run_goes_on_when_the_one_that_started_the_stack_ends(write, namespace, monkeypatch):
    monkeypatch.setenv("DONEGATE_STABILITY_WINDOW", "8")
    app = write(workload())
    # Nothing comes through Git, so the first cannot end by itself.
    async with started("run", "-f", app, "-n", namespace, "--yes", "--via-git") as first:
        await first.stderr.readuntil(b"the graders")
        async with started(
            "run", "-f", write(workload("second"), name="second.yaml"), "-n", namespace, "--yes"
        ) as second:
            await second.stderr.readuntil(b"approved revision")
            first.send_signal(signal.SIGINT)
            assert b"Paused: donegate resume" in await first.stderr.read()
            said = await second.stderr.read()
            assert await second.wait() == 0, said.decode()


async def test_up_serves_other_commands_but_not_for_another_cluster(write, namespace, sandbox, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.write_text(Path(sandbox.kubeconfig).read_text().replace("127.0.0.1", "127.0.0.2"))
    async with started("up") as up:
        await up.stderr.readuntil(b"Ready.")
        assert (await donegate("url", "--role", "approver")).stdout.startswith("nats://approver:")
        assert "already running" in (await donegate("up")).stderr
        refused = await donegate(
            "run", "-f", write(config_map()), "-n", namespace, "--yes", KUBECONFIG=elsewhere
        )
        assert (refused.returncode, "the running stack works on" in refused.stderr) == (2, True)
        up.kill()
    await eventually(lambda: not servers_of(tmp_path / "home"))


async def test_an_unreachable_cluster_is_named(write, sandbox, tmp_path):
    config = json.loads(sandbox.kubectl("config", "view", "--raw", "-ojson"))
    config["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:1"
    (tmp_path / "gone").write_text(json.dumps(config))
    done = await donegate("run", "-f", write(config_map()), "--yes", KUBECONFIG=tmp_path / "gone")
    assert (done.returncode, "127.0.0.1:1" in done.stderr) == (3, True), done.stderr


async def test_at_a_terminal_it_asks_and_enter_is_no_approval(stack, attached, write, sandbox, namespace):
    ours, theirs = pty.openpty()
    screen = asyncio.StreamReader()
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(screen), terminal
        )
        async with started(
            "run", "-f", write(config_map()), "-n", namespace, stdin=theirs, stderr=theirs
        ) as run:
            await screen.readuntil(b"Approve?")
            os.write(ours, b"\n")
            await screen.readuntil(b"Approve?")
            assert live(sandbox, namespace, "cm/settings") is None
            os.write(ours, b"y\n")
            assert await run.wait() == 0
    os.close(theirs)
