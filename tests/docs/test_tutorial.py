"""Follows docs/tutorial.md at a terminal. `pytest -s` shows the whole output, for updating the page.

It compares exit codes, goal statuses and marks, so rewording a message does not break it.
"""

import asyncio
import json
import os
import pty
import re
from contextlib import suppress
from pathlib import Path

from donegate_local.processes import running
from tests.support.stack import DONEGATE, donegate

ROOT = Path(__file__).parents[2]
STEP = re.compile(
    r"<!-- exit (?P<code>\d), (?P<status>\w+) -->\n```console\n\$ (?P<command>[^\n]*)\n"
    r"(?P<shown>.*?)(?=<!--|\Z)",
    re.DOTALL,
)
ANSWER = re.compile(r"(?m)^\w+\? \[.*: (\w+)$")
GOAL_ON_PAGE = "809f"


async def at_terminal(command, answers):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, "".join(f"{answer}\n" for answer in answers).encode())
    process = await asyncio.create_subprocess_shell(
        f"exec env {command}", stdin=terminal, stdout=terminal, stderr=terminal, cwd=ROOT
    )
    os.close(terminal)
    try:
        output = await asyncio.to_thread(read_until_closed, keyboard)
        return await process.wait(), output
    finally:
        if process.returncode is None:
            process.kill()


def read_until_closed(descriptor):
    output = b""
    with os.fdopen(descriptor, "rb", buffering=0) as file, suppress(OSError):
        while chunk := file.read(65536):
            output += chunk
    return output.decode()


def marks(text):
    return set(text) & set("○✔✗")


async def test_the_tutorial(tmp_path, monkeypatch):
    page = (ROOT / "docs/tutorial.md").read_text()
    steps = list(STEP.finditer(page))
    assert len(steps) == page.count("```console") - 1, "each command but `up` needs an <!-- exit --> line"
    assert "$ donegate up --sandbox\n" in page
    monkeypatch.setenv("PATH", str(DONEGATE.parent), prepend=os.pathsep)
    monkeypatch.setenv("DONEGATE_STABILITY_WINDOW", "0")
    monkeypatch.setenv("DONEGATE_WEB_PORT", "0")
    monkeypatch.setenv("TERM", "dumb")
    home, goal_id = tmp_path / "home", ""

    async def is_up():
        return (home / "running.json").exists()

    async with running(DONEGATE, "up", "--sandbox", log=tmp_path / "up.log") as up:
        await up.until(is_up, timeout=300)
        print(up.log.read_text())
        for step in steps:
            command = step["command"].replace(GOAL_ON_PAGE, goal_id)
            command = command.replace("$HOME/.local/state/donegate", str(home))
            code, output = await at_terminal(command, ANSWER.findall(step["shown"]))
            print(f"$ {command}\n{output}")
            [goal] = json.loads((await donegate("list", "--json")).stdout)
            goal_id = goal["id"]
            assert (code, goal["status"]) == (int(step["code"]), step["status"])
            assert marks(step["shown"]) <= marks(output)
            assert ("✗" in step["shown"]) == ("✗" in output)
