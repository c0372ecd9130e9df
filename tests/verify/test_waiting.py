"""The cluster's clock, the end of the timeout, and what is reported while the verifier waits."""

import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from donegate.checks.context import GoalContext
from donegate.cluster.api import connect
from donegate.cluster.clock import ClusterClock
from donegate.cluster.reader import Reader
from donegate.settings.checks import CheckSettings
from donegate.verify.verifier import Verifier
from tests.checks.rollout import NEW, WEB, crashed, pod, workload
from tests.verify.support import MemoryCluster, apply, criteria, deployment

NOON = datetime(2027, 1, 1, 12, 0, 0, 400_000, UTC)


@pytest.mark.parametrize(("skew", "error"), [(0, 0), (15, 0.6), (-300, -0.4)])
def test_the_clock_is_corrected_to_within_a_second(skew, error):
    clock = ClusterClock(lambda: NOON + timedelta(seconds=skew))
    for date in (format_datetime(NOON, usegmt=True), "", "soon"):
        clock.observe(date, clock.local())
        assert (clock.now() - NOON).total_seconds() == error


@pytest.mark.parametrize("skew", [15, 3600, -300])
async def test_a_wrong_local_clock_changes_no_outcome(sandbox, namespace, skew):
    apply(sandbox, namespace, deployment("web"))
    async with await connect(sandbox.kubeconfig) as api, Verifier(Reader(api), CheckSettings()) as verifier:
        api.clock = ClusterClock(lambda: datetime.now(UTC) + timedelta(seconds=skew))
        [short] = await verifier.settle(
            criteria(WEB | {"stable_for": 2}, namespace=namespace), GoalContext(), 60
        )
        [long] = await verifier.once(criteria(WEB | {"stable_for": "30m"}, namespace=namespace))
        assert abs(api.clock.now() - datetime.now(UTC)) < timedelta(seconds=10)
    assert (short.outcome, long.outcome) == ("pass", "fail")


async def test_a_short_timeout_passes_a_healthy_pod_with_a_warning():
    async with Verifier(MemoryCluster(NEW, workload(), pod(ready_for=11)), CheckSettings()) as verifier:
        [outcome] = await verifier.settle(criteria(WEB), GoalContext(), 0)
    assert (outcome.outcome, [found.rule for found in outcome.warnings]) == ("pass", ["healthy/short-watch"])


async def test_a_crash_is_explained_while_it_is_waited_for_and_its_log_is_kept():
    def crashing(restarts):
        return pod(ready_for=None, restartCount=restarts, state=crashed(1, 1))

    cluster, explained = MemoryCluster(NEW, workload(), crashing(0)), asyncio.Queue()
    cluster.log = "no database"

    def on_progress(outcomes):
        if outcomes[0].has_cause:
            explained.put_nowait(outcomes[0])

    async with Verifier(cluster, CheckSettings(broken_grace=0)) as verifier:
        settling = asyncio.create_task(verifier.settle(criteria(WEB), GoalContext(), 600, on_progress))
        early = await explained.get()
        assert (early.waiting, early.findings[0].cause) == (True, "log: no database")
        cluster.log = ""
        cluster.put(crashing(5))
        [final] = await settling
    assert (final.outcome, final.findings[0].cause) == ("fail", "log: no database")
