"""The `works` check: an agent's writes decide which objects the evidence steps look at."""

import pytest

from donegate.checks.context import GoalContext
from donegate.core.objects import Ref
from donegate.settings.checks import CheckSettings
from donegate.verify.verifier import Verifier
from tests.checks.test_errors import FORBIDDEN, MOUNTS, LoggingCluster, app, variable
from tests.verify.support import QUICK, criteria, k8s_object

WORKS = criteria({"type": "works"})
FILES, OTHER = k8s_object("ConfigMap", "files"), k8s_object("ConfigMap", "other")
DATABASE = k8s_object("Service", "db", spec={"ports": [{"port": 5432}]})


async def outcome_after(source, *written, logs=()):
    async with Verifier(source, CheckSettings(**QUICK)) as verifier:
        baseline = await verifier.baseline(WORKS)
    for obj in written:
        source.put(obj)
    source.lines["app"] = logs
    context = GoalContext(baseline=baseline, written=tuple(map(Ref.of, written)))
    async with Verifier(source, CheckSettings(**QUICK)) as verifier:
        [outcome] = await verifier.once(WORKS, context)
    return outcome


@pytest.mark.parametrize(("written", "expected"), [(MOUNTS, "fail"), (FILES, "fail"), (OTHER, "pass")])
async def test_new_error_counts_if_the_workload_or_its_settings_were_written(written, expected):
    outcome = await outcome_after(LoggingCluster({}, MOUNTS, FILES), written, logs=[f"ERROR {FORBIDDEN}"])
    assert outcome.outcome == expected


async def test_written_workload_must_reach_its_dependencies():
    outcome = await outcome_after(
        LoggingCluster({}, app(), DATABASE), variable("DB_URL", "postgres://db:5433")
    )
    assert [finding.rule for finding in outcome.findings] == ["dependencies/port"]


async def test_written_service_must_not_cut_off_a_client():
    moved = k8s_object("Service", "db", spec={"ports": [{"port": 5433}]})
    outcome = await outcome_after(LoggingCluster({}, variable("DB_URL", "postgres://db"), DATABASE), moved)
    assert [finding.object for finding in outcome.findings] == ["Pod shop/app"]


@pytest.mark.parametrize(("was_down", "expected"), [(True, "pass"), (False, "fail")])
async def test_unhealthy_workload_is_a_warning_only_if_it_was_unhealthy_before(was_down, expected):
    down = app() | {"status": {"phase": "Failed"}}
    outcome = await outcome_after(LoggingCluster({}, down if was_down else app()), down)
    assert outcome.outcome == expected
    assert [warning.rule for warning in outcome.warnings] == ["works/still-unhealthy"] * was_down
