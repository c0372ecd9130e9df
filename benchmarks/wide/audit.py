"""Rubrics from many audit rows, in a file and on the bus. There is no model, so each is its invariants."""

import json
import random
from collections.abc import Iterator

from benchmarks.rig.bench import require
from benchmarks.wide.filling import fill
from benchmarks.wide.trial import Trial
from donegate.core.objects import Obj


async def generation(trial: Trial) -> None:
    def require_all(rows: int) -> None:
        require(rows == trial.size, f"{rows} rows were read, not {trial.size}")

    with (path := trial.bench.folder / "audit.jsonl").open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in _rows(trial.size))
    async with trial.up():
        report = await trial.time("CLI generate --from", trial.cli("rubrics", "generate", "--from", path))
        require_all(report["census"]["rows"])
    messages = (
        (f"donegate.audit.{row['agent']}.{row['action']}", json.dumps(row).encode(), None)
        for row in _rows(trial.size)
    )
    await fill(trial.bench, messages)
    async with trial.up() as product:
        report = await trial.time(
            "Python generate, from the bus", product.client.rubrics.generate(force=True)
        )
        require_all(report.census.rows)
        await trial.time("CLI rubrics list", trial.bench.donegate("rubrics", "list"))
        await trial.time("HTTP rubrics", trial.http("rubrics"))


def _rows(count: int) -> Iterator[Obj]:
    chance = random.Random(0)
    for n in range(count):
        failed = chance.random() < 0.05
        yield {
            "agent": f"agent-{n % 2}",
            "action": chance.choice(["scale", "restart", "promote", "drain"]),
            "arguments": {
                "name": f"app-{chance.randrange(count)}",
                "region": chance.choice(["eu", "us", "ap"]),
                "replicas": chance.randint(1, 20),
            },
            "response": {"error": "timed out"} if failed else {"status": "ok", "generation": n},
            "success": not failed,
        }
