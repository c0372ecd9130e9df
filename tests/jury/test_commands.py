import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.jury.evaluator import start_evaluator
from tests.support.model_server import vote

DONEGATE = Path(sys.executable).with_name("donegate")
fair = vote(lambda _, evidence: "PASS" if "web-1" in evidence else "KILL")


@pytest.fixture
async def donegate(jury_setup, tmp_path):
    await jury_setup.start_jurors(a=vote("PASS"), b=fair, c=fair)
    await start_evaluator(jury_setup.nats, jury_setup.settings())

    async def donegate(*arguments, rows):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / "rows.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
        env = os.environ | {"DONEGATE_NATS_URL": jury_setup.nats.url("submitter")}
        options = {"env": env, "cwd": tmp_path, "capture_output": True, "text": True}
        return await asyncio.to_thread(subprocess.run, [DONEGATE, *arguments, "rows.jsonl"], **options)

    return donegate


def answer(text, **fields):
    return {"candidate": text, "criteria": ["It names the failing pod"]} | fields


async def test_evaluate_prints_a_json_line_for_every_row_in_order(donegate):
    rows = [
        answer("web-1 fails", id="first"),
        "{broken",
        answer("No idea", role="sre"),
        {"agent": "a", "action": "b"},
        {},
    ]
    done = await donegate("evaluate", "--json", "--from", rows=rows)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["verdict"] for line in lines] == ["PASS", "UNKNOWN", "KILL", "UNKNOWN", "UNKNOWN"]
    assert [line["line"] for line in lines if "error" in line] == [2, 5]
    assert (lines[0]["id"], done.returncode) == ("first", 2)


async def test_evaluate_shows_each_jurors_reasons(donegate):
    rows = [{"candidate": "web-1 fails"}, {"agent": "ops", "action": "triage", "response": "No idea"}]
    done = await donegate("evaluate", "-c", "It names the failing pod", "--from", rows=rows)
    assert done.stdout.splitlines() == [
        "✔ PASS    line 1 · confidence 0.90 · cost unknown",
        "  • a PASS: scripted PASS",
        "  • b PASS: scripted PASS",
        "✗ KILL    line 2, ops triage · confidence 0.60 · cost unknown",
        "  • a PASS: scripted PASS",
        "  • b KILL: scripted KILL",
        "  • c KILL: scripted KILL",
    ]
    assert (done.stderr, done.returncode) == ("• 1 passed, 1 killed, 0 undecided\n", 1)


@pytest.mark.parametrize(
    ("rows", "code"),
    [([answer("web-1")] * 40, 0), ([answer("web-1"), {"agent": "a", "action": "b"}], 3), ([], 2)],
)
async def test_evaluate_exits_0_only_when_every_row_passed(donegate, rows, code):
    assert (await donegate("evaluate", "--from", rows=rows)).returncode == code


async def test_calibrate_scores_every_juror_on_every_case(donegate):
    rows = [answer("web-1", label="PASS"), answer("web-1!", label=True), answer("No idea", label="kill")]
    rows.append(answer("The first web pod", label="PASS"))
    scores = json.loads((await donegate("calibrate", "--json", rows=rows)).stdout)
    assert scores["panel"] == scores["jurors"]["c"]
    assert (await donegate("calibrate", rows=rows)).stdout.splitlines() == [
        "JUROR    CASES  AGREEMENT  KAPPA  FALSE PASSES  FALSE KILLS  UNDECIDED",
        "a            4        75%   0.00             1            0          0",
        "b            4        75%   0.50             0            1          0",
        "c            4        75%   0.50             0            1          0",
        "(panel)      4        75%   0.50             0            1          0",
    ]


async def test_calibrate_reads_every_label_before_it_pays(jury_setup, donegate):
    done = await donegate("calibrate", rows=[answer("web-1", label="PASS"), answer("web-1", label="maybe")])
    assert (done.returncode, jury_setup.asked) == (2, "")
    assert 'line 2: "label" must be PASS or KILL' in done.stderr
