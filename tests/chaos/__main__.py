"""Injects random faults into a running donegate, then checks its guarantees. See docs/guarantees.md."""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from tests.chaos import checker, planted
from tests.chaos.run import Plan, Run


def arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="fixes the tasks and faults, not their timing")
    parser.add_argument("--goals", type=int, default=200)
    parser.add_argument("--faults", type=int, default=100, help="kills and freezes; outages come on top")
    parser.add_argument("--nodes", type=int, choices=(1, 3), help="NATS servers; by default 1, then 3")
    parser.add_argument("--planted", action="store_true", help="plant bugs, which the checker must catch")
    options = parser.parse_args()
    if options.goals < 1 or options.faults < 0:
        parser.error("give at least one goal, and no fewer than 0 faults")
    return options


async def perform(plan, judge):
    """The records of a run that fails are kept."""
    run, began = Run(plan, Path(tempfile.mkdtemp(prefix="donegate-chaos-"))), time.monotonic()
    print(
        f"{len(plan.tasks)} goals, {len(plan.faults)} faults, {plan.nodes} NATS, in {run.folder}", flush=True
    )
    progress = asyncio.create_task(print_progress(run))
    record = await run.perform()
    progress.cancel()
    for name, counts in figures(run, record).items():
        print(f"  {name:9}{', '.join(f'{count:,} {what}' for what, count in sorted(counts.items()))}")
    print(f"  {'time':9}{time.monotonic() - began:.0f} s")
    if passed := judge(checker.check(record)):
        shutil.rmtree(run.folder)
    else:
        print(f"FAILED. The goal log, the audit log and each process's log are in {run.folder}")
    return passed


async def print_progress(run):
    while True:
        await asyncio.sleep(30)
        print(f"  ... {len(run.people)} goals begun, {len(run.listener.received)} events", file=sys.stderr)


def figures(run, record):
    logs = defaultdict(list)
    for event in record.events:
        logs[event["goal_id"]].append(event)
    types = Counter(event["type"] for event in record.events)
    commands = [command for asked in record.asked for command in asked.commands]
    claims = [{event["worker"] for event in log if event["type"] == "WorkClaimed"} for log in logs.values()]
    results = [result["result"] for event in record.events for result in event.get("results", ())]
    return {
        "faults": run.injector.done,
        "endings": Counter(checker.ending_of(log) or "stuck" for log in logs.values()),
        "commands": Counter(command.answer or "unanswered" for command in commands),
        "hurt": {
            "commands sent again": sum(command.sends > 1 for command in commands),
            "goals with several workers": sum(len(workers) > 1 for workers in claims),
            "steps failed": types["StepFailed"],
            "verdicts deferred": types["VerdictDeferred"],
            "blocks answered": types["ReplyReceived"],
            "writes found already made": results.count("uncertain"),
        },
        "checked": {"events": len(record.events), "writes": len(checker.real_writes(record.audit))},
        "searched": {f"KB of {place}": len(content) // 1000 for place, content in record.published.items()},
    }


def nothing_found(findings):
    for finding in findings:
        print(f"  BROKEN   {finding.property}: {finding.goal} {finding.text}")
    if not findings:
        print("  Every guarantee held.")
    return not findings


def every_bug_found(findings):
    catches, alarms = planted.catches(findings), planted.false_alarms(findings)
    for name, text in catches.items():
        print(f"  {'caught' if text else 'MISSED':9}{name}: {text}")
    return (not alarms or nothing_found(alarms)) and all(catches.values())


async def main(options):
    if options.planted:
        return await perform(planted.PLAN, every_bug_found)
    plans = [
        Plan.random(random.Random(options.seed), options.goals, options.faults, nodes)
        for nodes in ([options.nodes] if options.nodes else [1, 3])
    ]
    return all([await perform(plan, nothing_found) for plan in plans])


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main(arguments())) else 1)
