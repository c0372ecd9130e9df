"""How well the general health rules judge other people's custom resources.

    python benchmarks/resource_health.py resource-health.jsonl

Each line has an `object` and a `label`: Healthy, Progressing or Degraded. Vendors are split into folds by a
hash of their domain, which shows how much the figures depend on the vendor. Tune the rules on the first
folds only. The rules have seen all of the public data, so only new vendors give an untouched figure.
"""

import argparse
import json
import zlib
from pathlib import Path

from donegate.checks.custom_health import custom_health

FOLDS, TUNING_FOLDS = 5, 3
LEAST_HEALTHY, MOST_OTHERS = 0.65, 0.03


def vendor(row):
    group = row["object"].get("apiVersion", "").rpartition("/")[0]
    return ".".join(group.split(".")[-2:])


def fold(row):
    return zlib.crc32(vendor(row).encode()) % FOLDS


def passes(rows):
    passed = sum(custom_health(row["object"]).state == "ok" for row in rows)
    share = passed / len(rows) if rows else 0
    return share, f"{passed:3}/{len(rows):<3} {share:6.1%}"


def report(title, rows):
    found, healthy = passes([row for row in rows if row["label"] == "Healthy"])
    fooled, others = passes([row for row in rows if row["label"] != "Healthy"])
    met = "met" if found >= LEAST_HEALTHY and fooled <= MOST_OTHERS else "missed"
    print(f"{title:12} {len(set(map(vendor, rows))):7}  {healthy}  {others}  {met}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    rows = [json.loads(line) for line in parser.parse_args().data.read_text("utf-8").splitlines() if line]
    print(f"{'':12} vendors  {'Healthy pass':14}  {'others pass':14}  target")
    report("all", rows)
    report("tuning", [row for row in rows if fold(row) < TUNING_FOLDS])
    report("left out", [row for row in rows if fold(row) >= TUNING_FOLDS])
    for number in sorted(set(map(fold, rows))):
        report(f"fold {number}", [row for row in rows if fold(row) == number])


if __name__ == "__main__":
    main()
