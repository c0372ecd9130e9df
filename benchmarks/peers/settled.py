"""Twenty criteria on objects that have settled, beside a script of twenty kubectl calls."""

import asyncio
import json
import shlex
from dataclasses import dataclass
from statistics import median

from benchmarks.peers.result import Result
from benchmarks.rig.bench import Bench, require
from benchmarks.rig.meters import duration
from benchmarks.rig.objects import has_settings, settings
from benchmarks.rig.product import UNUSED_MODEL, complete, up
from donegate.core.objects import Obj
from donegate.settings.checks import CheckSettings
from tests.support.manifests import workload
from tests.support.scripts import criterion


@dataclass(frozen=True)
class Settled:
    namespace: str
    criteria: list[Obj]
    script: float
    script_at_once: float

    def beside(self, work: str, seconds: float, times: int) -> Result:
        at_once = (
            f"With all its calls started at once the script takes {duration(self.script_at_once)}: "
            f"a ratio of {self.script_at_once / seconds:.2f}x."
        )
        ratio = self.script / seconds
        peer = f"{duration(self.script)} (kubectl script)"
        return Result(work, duration(seconds), peer, ratio, f"{times}x", ratio >= times, [at_once])


async def cold(bench: Bench) -> Result:
    settled = await _settle(bench)
    rubric = bench.write("rubric.json", json.dumps({"objective": "Serve", "criteria": settled.criteria}))
    seconds = []
    for _ in range(bench.size(7, 1)):
        ran = await bench.donegate("verify", rubric, "-n", settled.namespace, "--json")
        require(ran.stdout.count('"pass"') >= len(settled.criteria), f"not all passed: {ran.stdout}")
        seconds.append(ran.seconds)
    return settled.beside(f"`verify`, cold, {len(settled.criteria)} criteria", median(seconds), 3)


async def in_grader(bench: Bench) -> Result:
    settled = await _settle(bench)
    # With keep=0 no earlier goal's watch has the answer ready. The planner adds `unharmed`.
    fields = {"criteria": settled.criteria, "namespace": settled.namespace, "keep": 0, "via_git": True}
    async with up(bench, **UNUSED_MODEL) as product:
        goals = [await complete(product.client, **fields) for _ in range(bench.size(15, 2))]
    seconds = median((one.heard_end - one.written["CompletionStaged"]).total_seconds() for one in goals)
    return settled.beside("the same in a running grader, staged to verdict heard", seconds, 30)


async def _settle(bench: Bench) -> Settled:
    namespace, names = await bench.namespace(), [f"app-{n}" for n in range(bench.size(10, 1))]
    await bench.create(namespace, [make(name) for name in names for make in (workload, settings)])
    kubectl = f"{shlex.quote(str(bench.kubectl_path))} -n {namespace}"
    criteria, calls = [], []
    for name in names:
        criteria += [criterion(f"{name}-up", "healthy", "Deployment", name), has_settings(name)]
        calls += [
            f"{kubectl} rollout status deployment/{name} --timeout=5m",
            f"{kubectl} wait configmap/{name} --for=jsonpath={{.data.mode}}=live",
        ]

    async def script(lines: list[str]) -> float:
        return (await bench.run("sh", "-ec", "\n".join(lines))).seconds

    await script(calls)
    # A new container is watched for four times the stability window.
    await asyncio.sleep(4 * CheckSettings().stability_window + 1)
    at_once = [*(f'{call} & all="$all $!"' for call in calls), "for one in $all; do wait $one; done"]
    seconds = [median([await script(lines) for _ in range(bench.size(3, 1))]) for lines in (calls, at_once)]
    return Settled(namespace, criteria, *seconds)
