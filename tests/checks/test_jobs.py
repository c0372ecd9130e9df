"""The health of Jobs and CronJobs."""

import asyncio
from datetime import UTC, datetime

import pytest

from donegate.checks.context import Baseline, GoalContext
from donegate.core.objects import Ref
from donegate.k8s.schedule import next_run
from donegate.settings.checks import CheckSettings
from donegate.verify.verifier import Verifier
from tests.verify.support import QUICK, MemoryCluster, ago, criteria, k8s_object, run_check, state

JOB = {"type": "healthy", "kind": "Job", "name": "run"}
CRON = {"type": "healthy", "kind": "CronJob", "name": "sync"}
TEMPLATE = {"spec": {"containers": [{"name": "main", "envFrom": [{"configMapRef": {"name": "settings"}}]}]}}


def job(ended=None, owner=None, name="run", age=600, **spec):
    conditions = [{"type": ended, "status": "True", "lastTransitionTime": ago(age)}] if ended else []
    spec |= {"template": TEMPLATE, "selector": {"matchLabels": {"job": name}}}
    metadata, status = {"creationTimestamp": ago(age)}, {"conditions": conditions}
    return k8s_object("Job", name, "batch/v1", owner=owner, metadata=metadata, spec=spec, status=status)


def pod(phase, spec=None, **status):
    status["phase"] = phase
    return k8s_object("Pod", "run-a", labels={"job": "run"}, owner=job(), spec=spec or {}, status=status)


def exited(name, code):
    return {"name": name, "state": {"terminated": {"exitCode": code}}}


def cron(schedule="0 0 29 2 *", **spec):
    spec |= {"schedule": schedule, "jobTemplate": {"spec": {"template": TEMPLATE}}}
    return k8s_object("CronJob", "sync", "batch/v1", spec=spec)


def event(reason, uid="1", age=60):
    about, metadata = {"kind": "Job", "name": "run", "uid": uid}, {"creationTimestamp": ago(age)}
    return k8s_object("Event", f"{reason}-{uid}", metadata=metadata, involvedObject=about, reason=reason)


def goal_that_wrote(*objects, **recorded):
    baseline = Baseline(known_runs=("Job-run",))
    return GoalContext(baseline=baseline, written=tuple(map(Ref.of, objects)), **recorded)


async def test_a_restarting_job_names_the_container_and_its_exit_code():
    status = {"name": "main", "restartCount": 3, "lastState": {"terminated": {"exitCode": 7}}}
    outcome = await run_check(JOB, job(), pod("Running", containerStatuses=[status]))
    assert state(outcome) == "waiting"
    assert "3 restarts; container main exited with code 7" in outcome.reason


async def test_a_native_sidecar_is_not_blamed():
    failed = pod(
        "Failed",
        {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]},
        initContainerStatuses=[exited("proxy", 143)],
        containerStatuses=[exited("main", 2)],
    )
    outcome = await run_check(JOB, job("Failed"), failed)
    assert "container main exited with code 2" in outcome.reason and "143" not in str(outcome)


async def test_a_failed_job_keeps_its_cause_and_log_after_its_ttl():
    class Cluster(MemoryCluster):
        async def logs(self, *_, **__):
            return "table orders is missing\n" if ("Pod", "run-a") in self.objects else ""

    cluster = Cluster(job(ttlSecondsAfterFinished=0), pod("Failed", containerStatuses=[exited("main", 1)]))

    def expire(_):
        if ("Job", "run") in cluster.objects:
            cluster.put(job("Failed", ttlSecondsAfterFinished=0))
            cluster.delete("Job", "run")
            cluster.delete("Pod", "run-a")

    async with Verifier(cluster, CheckSettings(**QUICK)) as verifier:
        [outcome] = await verifier.settle(criteria(JOB), GoalContext(), 60, expire)
    assert outcome.findings[0].rule == "healthy/job-failed" and "exited with code 1" in outcome.reason
    assert outcome.findings[1].cause == "log: table orders is missing"


@pytest.mark.parametrize(
    ("events", "expected", "reason"),
    [
        ([event("Completed")], "pass", "completed"),
        ([event("BackoffLimitExceeded")], "fail", "BackoffLimitExceeded"),
        ([event("Completed", age=300), event("SuccessfulCreate", uid="2")], "fail", "not found"),
    ],
)
async def test_events_tell_how_a_removed_job_ended(events, expected, reason):
    outcome = await run_check(JOB, job(name="other"), *events)
    assert (state(outcome), reason in outcome.reason) == (expected, True)


async def test_an_earlier_jobs_events_do_not_count_in_a_goal():
    outcome = await run_check(JOB, job(name="other"), event("Completed"), context=goal_that_wrote(job()))
    assert state(outcome) == "fail"


async def test_a_run_that_was_started_by_hand_counts():
    run = job("Failed", cron())
    del run["metadata"]["ownerReferences"][0]["controller"]
    assert state(await run_check(CRON, cron(), run)) == "fail"


@pytest.mark.parametrize(
    ("written", "expected"), [([k8s_object("Service", "web")], "pass"), ([cron()], "fail"), ([], "fail")]
)
async def test_an_earlier_failure_is_a_warning_if_only_other_things_changed(written, expected):
    outcome = await run_check(CRON, cron(), job("Failed", cron()), context=goal_that_wrote(*written))
    assert (state(outcome), bool(outcome.warnings)) == (expected, expected == "pass")


@pytest.mark.parametrize(("rolled_out", "expected"), [(60, "pass"), (700, "fail")])
async def test_without_a_goal_the_change_is_the_last_rollout(rolled_out, expected):
    web, age = k8s_object("Deployment", "web", "apps/v1"), {"creationTimestamp": ago(rolled_out)}
    revision = k8s_object("ReplicaSet", "web-1", "apps/v1", owner=web, metadata=age)
    written = {"type": "matches", "kind": "Deployment", "name": "web", "fields": {}}
    cluster = MemoryCluster(cron(), job("Failed", cron()), web, revision)
    async with Verifier(cluster, CheckSettings()) as verifier:
        assert state((await verifier.once(criteria(CRON, written)))[0]) == expected


async def test_a_success_with_old_settings_shows_nothing():
    settings = k8s_object("ConfigMap", "settings")
    context = goal_that_wrote(settings, reconfigured=frozenset([Ref.of(settings)]))
    assert (await run_check(CRON, cron(), job("Complete", cron()), context=context)).not_exercised
    assert not (await run_check(CRON, cron(), job("Complete", cron()))).not_exercised


async def test_a_due_run_is_waited_for_even_if_no_history_is_kept():
    cluster, seen = MemoryCluster(cron("* * * * *")), []

    def run_once(outcomes):
        seen.append(outcomes[0].reason)
        if len(seen) == 1:
            cluster.put(job("Complete", cron()))
            cluster.delete("Job", "run")

    async with Verifier(cluster, CheckSettings()) as verifier:
        [outcome] = await verifier.settle(criteria(CRON), GoalContext(), 300, run_once)
    assert "its next run is due at" in seen[0]
    assert (outcome.outcome, outcome.not_exercised) == ("pass", ())


@pytest.mark.parametrize(("schedule", "window"), [("@every 24h", 10), ("* * * * *", 0)])
async def test_no_run_is_waited_for_beyond_the_timeout_or_without_a_window(schedule, window):
    async with Verifier(MemoryCluster(cron(schedule)), CheckSettings(stability_window=window)) as verifier:
        [outcome] = await asyncio.wait_for(verifier.settle(criteria(CRON), GoalContext(), 300), 120)
    assert outcome.outcome == "pass" and "has not run" in outcome.not_exercised[0]


@pytest.mark.parametrize(
    ("schedule", "zone", "expected"),
    [
        ("*/5 * * * *", None, "03-06 12:05"),
        ("0 2 * * *", "Asia/Kolkata", "03-06 20:30"),
        ("CRON_TZ=Asia/Kolkata 0 2 * * ?", None, "03-06 20:30"),
        ("@daily", None, "03-07 00:00"),
        ("0 0 */10 * mon", None, "03-08 00:00"),
        ("30 2 14,15 3 *", "America/New_York", "03-15 06:30"),
        ("0 0 30 2 *", None, None),
        ("0 2 * * *", "Nowhere/Else", None),
    ],
)
def test_next_run(schedule, zone, expected):
    obj = cron(schedule, timeZone=zone)
    obj["metadata"]["creationTimestamp"] = "2027-01-01T00:00:00Z"
    due = next_run(obj, datetime(2027, 3, 6, 12, 1, tzinfo=UTC))
    assert (due and f"{due:%m-%d %H:%M}") == expected


async def test_an_absent_job_that_left_no_event_is_a_warning():
    check = {"type": "healthy", "kind": "job", "name": "gone", "optional": True}
    lenient = await run_check(check, job())
    assert (lenient.outcome, [one.rule for one in lenient.warnings]) == ("pass", ["healthy/job-absent"])
    assert (await run_check(check, job(), context=GoalContext(strict=True))).outcome == "fail"
