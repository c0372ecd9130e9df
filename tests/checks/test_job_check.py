"""How the grader judges the Job of a `job` check."""

import pytest
from pydantic import ValidationError

from donegate.checks.context import Baseline, GoalContext
from donegate.criteria.job_type import NO_COMMAND, JobCheck, StartedJobs
from donegate.criteria.outcomes import Version
from tests.verify.support import k8s_object, run_check, state

COMMAND = {"type": "job", "image": "postgres:17", "command": ["psql"]}
START = {"type": "job", "cron_job": "sync", "start_only": True}


def job(command=("psql",), image="postgres:17", **metadata):
    template = {"spec": {"containers": [{"name": "main", "image": image, "command": list(command)}]}}
    spec = {"selector": {"matchLabels": {"job": "j"}}, "template": template}
    return k8s_object("Job", "j", "batch/v1", metadata=metadata, spec=spec)


CRON = k8s_object("CronJob", "sync", "batch/v1", spec={"jobTemplate": {"spec": job()["spec"]}})


def pod(main, owner=None, phase="Running"):
    statuses = [{"name": "main", "state": main}, {"name": "proxy", "state": {"running": {}}}]
    status = {"phase": phase, "containerStatuses": statuses}
    return k8s_object("Pod", "p", labels={"job": "j"}, owner=owner or job(), spec={}, status=status)


def exited(code, **fields):
    return {"terminated": {"exitCode": code, **fields}}


async def graded(check, *objects):
    started = {JobCheck(namespace="shop", **check).key: StartedJobs(jobs=(Version.of(job()),))}
    return await run_check(check, CRON, *objects, context=GoalContext(baseline=Baseline(), jobs=started))


async def test_a_command_passes_on_its_own_exit_code_although_a_sidecar_still_runs():
    assert state(await graded(COMMAND, job(), pod(exited(0)))) == "pass"
    assert (await graded(COMMAND, job(), pod(exited(3)))).outcome == "fail"


@pytest.mark.parametrize("forged", [job(uid="other"), job(command=["true"]), job(image="busybox")])
async def test_another_job_of_the_same_name_does_not_count(forged):
    outcome = await graded(COMMAND, forged, pod(exited(0), forged))
    assert (state(outcome), outcome.findings[0].rule) == ("fail", "job/not-approved")


async def test_neither_a_foreign_pod_nor_a_status_alone_counts():
    complete = job() | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}
    assert state(await graded(COMMAND, complete, pod(exited(0), job(uid="other")))) == "unknown"


@pytest.mark.parametrize(
    ("main", "expected"),
    [
        (exited(128, reason="StartError", message=f'exec: "{NO_COMMAND}": no such file'), "pass"),
        ({"waiting": {"reason": "CreateContainerError", "message": f"`{NO_COMMAND}` not found"}}, "pass"),
        (exited(128, reason="StartError", message="error mounting /etc: not a directory"), "fail"),
        ({"waiting": {"reason": "ContainerCreating"}}, "waiting"),
    ],
)
async def test_a_start_check_passes_once_the_runtime_looks_for_the_command(main, expected):
    assert state(await graded(START, job([NO_COMMAND]), pod(main, phase="Pending"))) == expected


async def test_verify_runs_nothing():
    command, start = await run_check(COMMAND, CRON), await run_check(START, CRON)
    assert command.outcome == "unknown" and "never writes" in command.reason
    assert start.outcome == "pass" and "never writes" in start.not_exercised[0]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"image": "a"},
        COMMAND | {"cron_job": "a"},
        COMMAND | {"start_only": True},
        START | {"contains": "a"},
        {"helm_test": "a", "workload": {"kind": "Deployment", "name": "a"}},
    ],
)
def test_a_check_has_exactly_one_form(fields):
    with pytest.raises(ValidationError):
        JobCheck(**fields)
