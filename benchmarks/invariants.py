"""How well mined invariants tell good tool calls from damaged ones, with no model.

    python benchmarks/invariants.py airline-calls.jsonl

The rows are split in half by their `run`. Invariants are mined from one half, and tried on the other half's
successful calls: as they are, and with each always-present argument dropped or retyped. Calls of a
cluster that got no active rubric count as missed. Exits with 1 if the mean misses a target.
"""

import argparse
import random
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

from donegate.rubrics.invariants import violations
from donegate.rubrics.messages import Options
from donegate.rubrics.mining.clustering import Clustering
from donegate.rubrics.rows import AuditRow, read_rows
from donegate.settings.rubrics import RubricSettings
from donegate_rubric_gen.generation.trial import invariant_objections

MOST_GOOD_KILLED = 0.02
FEWEST_DAMAGED_KILLED = 0.90


def measure(rows: list[AuditRow], group: Callable[[AuditRow], str], seed: int) -> tuple[float, float]:
    groups = sorted({group(row) for row in rows})
    seen = set(random.Random(seed).sample(groups, len(groups) // 2))
    clustering = Clustering("benchmark")
    for row in rows:
        if group(row) in seen:
            clustering.add(row)
    clusters = clustering.clusters(Options(), RubricSettings())
    active = {(one.agent, one.action): one.invariants for one in clusters if not invariant_objections(one)}

    def killed(row: AuditRow) -> bool:
        return bool(violations(active.get((row.agent, row.action), ()), row))

    always = always_present(rows)
    good = [row for row in rows if row.success and group(row) not in seen]
    bad = [copy for row in good for copy in damaged(row, always[row.agent, row.action])]
    return statistics.mean(map(killed, good)), statistics.mean(map(killed, bad))


def always_present(rows: list[AuditRow]) -> dict[tuple[str, str], set[str]]:
    names: dict[tuple[str, str], set[str]] = {}
    for row in rows:
        if row.success:
            names.setdefault((row.agent, row.action), set(row.arguments)).intersection_update(row.arguments)
    return names


def damaged(row: AuditRow, names: set[str]) -> Iterator[AuditRow]:
    """Not the damage that rubrics are validated on."""
    for name in sorted(names):
        others = {key: value for key, value in row.arguments.items() if key != name}
        retyped: Any = 12345 if isinstance(row.arguments[name], str) else str(row.arguments[name])
        yield row.model_copy(update={"arguments": others})
        yield row.model_copy(update={"arguments": others | {name: retyped}})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--splits", type=int, default=50)
    arguments = parser.parse_args()
    rows = [row for _, row in read_rows(arguments.file) if isinstance(row, AuditRow)]
    # Runs are named TASK-TRIAL. Trials of a task repeat each other's calls, so by task is the harder split.
    splits: dict[str, Callable[[AuditRow], str]] = {
        "run": lambda row: str(row.run),
        "task": lambda row: str(row.run).partition("-")[0],
    }
    met = True
    for name, group in splits.items():
        good, bad = zip(*(measure(rows, group, seed) for seed in range(arguments.splits)), strict=True)
        print(
            f"split by {name}, {arguments.splits} times: "
            f"good calls killed {statistics.mean(good):.2%} (worst {max(good):.2%}), "
            f"damaged calls killed {statistics.mean(bad):.1%} (worst {min(bad):.1%})"
        )
        if name == "run":
            met = statistics.mean(good) <= MOST_GOOD_KILLED and statistics.mean(bad) >= FEWEST_DAMAGED_KILLED
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
