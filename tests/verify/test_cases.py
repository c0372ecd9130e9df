"""Every manifest in tests/cases, applied to a cluster with running pods."""

import asyncio
import re
from pathlib import Path
from time import monotonic

import pytest

from donegate.checks.context import GoalContext
from donegate.cluster.api import connect
from donegate.cluster.reader import Reader
from donegate.criteria.outcomes import verdict
from donegate.manifests.derive import derive, gather_facts
from donegate.manifests.place import place
from donegate.manifests.read import read_manifests
from donegate.settings.checks import CheckSettings
from donegate.verify.verifier import Verifier

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*/*.yaml"))


async def mistake_in(case, cluster, reader, verifier):
    text, room = case.read_text(), cluster.fresh_namespace()
    namespace = await asyncio.to_thread(room.__enter__)
    try:
        placed = await place(read_manifests({case.name: text}), reader.kind, namespace, namespace)
        await asyncio.to_thread(cluster.kubectl, "apply", "--validate=false", "-n", namespace, "-f", case)
        began = monotonic()
        criteria = derive(placed, await gather_facts(reader, placed, [], CheckSettings()))
        outcomes = await verifier.settle(criteria, GoalContext(), timeout=300)
    finally:
        await asyncio.to_thread(room.__exit__, None, None, None)
    result = verdict([criterion.id for criterion in criteria], outcomes)
    unmet = [outcome for outcome in outcomes if outcome.outcome != "pass"]
    said = "\n".join(
        f"{o.reason} {' '.join(f'{f.wanted} {f.found} {f.cause}' for f in o.findings)}" for o in unmet
    )
    print(
        f"{case.parent.name}/{case.stem}: {result} in {monotonic() - began:.0f}s {[o.reason for o in unmet]}"
    )
    if case.parent.name == "good":
        return None if result == "pass" else f"{case.name} was rejected: {said}"
    cause = re.search(r"^# expect: (.+)$", text, re.MULTILINE)[1]
    return (
        None if result == "fail" and cause in said else f"{case.name} is {result}, without {cause!r}: {said}"
    )


async def mistakes_in(cases, cluster):
    # A small node starts pods slowly when it is given all of them at once.
    slots = asyncio.Semaphore(20)
    async with (
        await connect(cluster.kubeconfig) as api,
        Verifier(reader := Reader(api), CheckSettings()) as verifier,
    ):

        async def run(case):
            async with slots:
                return await mistake_in(case, cluster, reader, verifier)

        return list(filter(None, await asyncio.gather(*map(run, cases))))


@pytest.mark.timeout(900)
async def test_broken_manifests_fail_with_their_cause_and_good_ones_pass(live_cluster):
    assert len(CASES) > 40
    assert "\n".join(await mistakes_in(CASES, live_cluster)) == ""
