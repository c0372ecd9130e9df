"""Deploys each app of a set with `donegate run -f` and default settings, and compares verdict and label.

    python -m benchmarks.verdicts benchmarks/verdicts/sets/first --results first.jsonl

A set has the folders `broken` and `good`. `NAME.before.yaml` is applied first, and must settle.
KUBECONFIG must name a disposable cluster. With DONEGATE_MODEL set, the reviewer takes part.
"""

import argparse
import json
import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

_DONEGATE = str(Path(sys.executable).with_name("donegate"))


@dataclass(frozen=True)
class Result:
    app: str
    label: str
    answer: str
    status: str
    seconds: float
    # The reasons of the criteria that did not pass, to compare with `answer`.
    failures: list[str]
    warnings: list[str]

    @property
    def is_right(self) -> bool:
        return self.status == ("complete" if self.label == "good" else "refused")


def _kubectl(*arguments: str, check: bool = True) -> str:
    return subprocess.run(["kubectl", *arguments], check=check, capture_output=True, text=True).stdout


@contextmanager
def _namespace() -> Iterator[str]:
    name = f"app-{secrets.token_hex(4)}"
    _kubectl("create", "namespace", name)
    try:
        yield name
    finally:
        _kubectl("delete", "namespace", name, "--wait=false")


@contextmanager
def _stack(home: str) -> Iterator[None]:
    os.environ |= {"DONEGATE_HOME": home, "DONEGATE_WEB_PORT": "0"}
    with (
        Path(home, "up.log").open("w") as log,
        subprocess.Popen([_DONEGATE, "up"], stdout=log, stderr=log) as up,
    ):
        try:
            while subprocess.run([_DONEGATE, "url"], capture_output=True, check=False).returncode:
                if up.poll() is not None:
                    sys.exit(Path(log.name).read_text())
                time.sleep(0.5)
            yield
        finally:
            up.terminate()


def _settle(before: Path, namespace: str) -> None:
    _kubectl("apply", "--server-side", "--field-manager=donegate", "-n", namespace, "-f", str(before))
    for name in _kubectl("get", "deployments,statefulsets", "-n", namespace, "-o", "name").split():
        _kubectl("rollout", "status", "-n", namespace, name, "--timeout=2m", check=False)
    _kubectl(
        "wait", "-n", namespace, "jobs", "--all", "--for=condition=Complete", "--timeout=1m", check=False
    )
    _kubectl("wait", "-n", namespace, "pods", "--all", "--for=condition=Ready", "--timeout=10s", check=False)
    # The old pods serve for a while, as they would in production.
    time.sleep(10)


def _deploy(app: Path, timeout: str) -> Result:
    text = app.read_text()
    with _namespace() as namespace, tempfile.TemporaryDirectory() as folder:
        if (before := app.with_suffix(".before.yaml")).exists():
            _settle(before, namespace)
        # The opening comments give the answer, so no model may see them.
        manifest = Path(folder, "app.yaml")
        manifest.write_text(re.sub(r"\A(?:#.*\n)+", "", text))
        command = [
            _DONEGATE,
            "run",
            "-f",
            str(manifest),
            "-n",
            namespace,
            "--yes",
            "--json",
            "--timeout",
            timeout,
        ]
        began = time.monotonic()
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = round(time.monotonic() - began, 1)
    criteria = json.loads(run.stdout or "{}").get("criteria", [])
    failures = [
        "\n".join([one["reason"], *(finding["cause"] for finding in one.get("findings", ()))]).strip()
        for one in criteria
        if one["outcome"] != "pass"
    ]
    return Result(
        app=app.stem,
        label=app.parent.name,
        answer=text.partition("\n")[0].partition(": ")[2],
        status={0: "complete", 1: "refused", 2: "refused"}.get(run.returncode, "unverified"),
        seconds=seconds,
        failures=list(dict.fromkeys(failures)) if criteria else [run.stderr[-1000:]],
        warnings=[f"{w['rule']}: {w['found']}" for one in criteria for w in one.get("warnings", ())],
    )


def _summary(results: list[Result]) -> Iterator[str]:
    for label, verb in (("broken", "refused"), ("good", "complete")):
        own = [result for result in results if result.label == label]
        if right := [result.seconds for result in own if result.is_right]:
            yield f"{label}: {len(right)} of {len(own)} {verb}, median {statistics.median(right):.0f} s"
        if wrong := [result.app for result in own if not result.is_right]:
            yield f"{label}, but not {verb}: {', '.join(wrong)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", type=Path)
    parser.add_argument("apps", nargs="*", help="Only these apps")
    parser.add_argument("--results", type=Path, required=True, help="Gets one JSON line for each app")
    parser.add_argument("--parallel", type=int, default=6)
    parser.add_argument("--timeout", default="2m")
    options = parser.parse_args()
    apps = [app for app in options.set.glob("*/*.yaml") if not app.name.endswith(".before.yaml")]
    apps = sorted((app for app in apps if app.stem in (options.apps or [app.stem])), key=lambda app: app.stem)
    results = []
    with (
        tempfile.TemporaryDirectory() as home,
        _stack(home),
        ThreadPoolExecutor(options.parallel) as pool,
        options.results.open("w") as file,
    ):
        for result in pool.map(lambda app: _deploy(app, options.timeout), apps):
            results.append(result)
            print(json.dumps(asdict(result)), file=file, flush=True)
            mark = "right" if result.is_right else "WRONG"
            print(f"{mark} {result.label}/{result.app}: {result.status}, {result.seconds} s", flush=True)
    print(*_summary(results), sep="\n")


if __name__ == "__main__":
    main()
