"""Runs `donegate run` on each Helm chart and manifest in a folder, one at a time, on one sandbox.

    python benchmarks/charts.py FOLDER [NAME ...]

An entry is a chart's folder, a folder of manifests, or a file. It goes into a namespace of its own name;
call it NAME@NAMESPACE to choose another, or NAME@ if its files name and create their own.
Each goal is undone before the next one starts, because its admission
webhooks cannot run on the sandbox and would reject later writes. Needs kubectl on PATH.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DONEGATE = str(Path(sys.executable).with_name("donegate"))
SECONDS_TO_START, SECONDS_PER_COMMAND = 300, 900


@contextmanager
def sandbox(output: Path) -> Iterator[None]:
    log, deadline = output / "up.log", time.monotonic() + SECONDS_TO_START
    command = [DONEGATE, "up", "--sandbox"]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as stack:
        try:
            while "Ready." not in log.read_text("utf-8"):
                if stack.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"The sandbox did not start: see {log}")
                time.sleep(0.2)
            yield
        finally:
            stack.terminate()


def donegate(log: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [DONEGATE, *arguments, "--sandbox", "--yes", "--allow", "delete", "--allow", "override"]
    with log.open("a") as file:
        # Unlike a kill, SIGTERM lets the command pause its goal.
        limited = ["timeout", str(SECONDS_PER_COMMAND), *command]
        return subprocess.run(limited, stdout=subprocess.PIPE, stderr=file, text=True, check=False)


def create_namespace(name: str) -> None:
    kubectl = ["kubectl", "--kubeconfig", f"{os.environ['DONEGATE_HOME']}/sandbox/kubeconfig"]
    if subprocess.run([*kubectl, "get", "namespace", name], capture_output=True, check=False).returncode:
        subprocess.run([*kubectl, "create", "namespace", name], stdout=subprocess.DEVNULL, check=True)


def name_of(entry: Path) -> str:
    return entry.stem.partition("@")[0]


def completes(entry: Path, output: Path, timeout: str) -> bool:
    name, started = name_of(entry), time.monotonic()
    log, namespace = output / f"{name}.log", entry.stem.rpartition("@")[2]
    source = "--chart" if (entry / "Chart.yaml").is_file() else "-f"
    if namespace:
        create_namespace(namespace)
    where = ("-n", namespace) if namespace else ()
    run = donegate(log, "run", source, str(entry), *where, "--timeout", timeout, "--json")
    verdict = f"refused (exit {run.returncode})" if run.returncode else "complete"
    print(f"{name:32} {verdict:18} {time.monotonic() - started:4.0f} s", flush=True)
    (output / f"{name}.json").write_text(run.stdout, "utf-8")
    goal = json.loads(run.stdout or "{}").get("id")
    if goal and donegate(log, "undo", goal).returncode:
        print(f"  not undone, which may affect the next ones: see {log}", flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only these entries")
    parser.add_argument("--timeout", default="1m", help="how long each goal's criteria may take to hold")
    options = parser.parse_args()
    entries = sorted(options.folder.iterdir())
    if unknown := set(options.names) - set(map(name_of, entries)):
        parser.error(f"not in {options.folder}: {', '.join(sorted(unknown))}")
    entries = [entry for entry in entries if not options.names or name_of(entry) in options.names]
    output = Path(tempfile.mkdtemp(prefix="donegate-charts-"))
    print(f"Each run's output is in {output}", flush=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"DONEGATE_HOME": home, "DONEGATE_WEB_PORT": "0"}
        with sandbox(output):
            passed = sum(completes(entry, output, options.timeout) for entry in entries)
    print(f"{passed} of {len(entries)} complete")
    return 0 if passed == len(entries) else 1


if __name__ == "__main__":
    sys.exit(main())
