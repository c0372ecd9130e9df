"""When the log lets the worker start and remove the Jobs of `job` checks."""

import pytest

from donegate.core.objects import Ref
from donegate.criteria.job_type import JobCheck
from donegate.goal import commands as c
from donegate.goal import events as e
from donegate.goal import pending
from donegate.goal.scope import Change
from tests.goal.story import Story, change


def job(verb="create", name="check", namespace="shop", **fields):
    return Change(
        verb=verb, ref=Ref(api_version="batch/v1", kind="Job", namespace=namespace, name=name), **fields
    )


def approved(**options):
    story = Story()
    story.propose("a", check=JobCheck(namespace="shop", cron_job="sync"))
    assert story.write(job(), for_checks=True) is None
    story.send(c.Approve, revision=1, **options)
    story.baseline()
    story.claim()
    return story


@pytest.fixture
def staged():
    story = approved()
    assert story.write(job(), for_checks=True) is None
    story.stage()
    story.claim()
    return story


@pytest.fixture
def grading(staged):
    assert pending.for_grader(staged.goal) is None
    assert staged.write(job(), for_checks=True) and staged.finish()
    assert staged.report(e.JobsStarted(worker="one", attempt=1, checks={}))
    assert pending.for_grader(staged.goal).name == "grade"
    return staged


@pytest.mark.parametrize("other", [change(), job(namespace="other"), job(privileged=True), job("delete")])
def test_only_jobs_within_the_scope_are_started(staged, other):
    assert staged.write(other, for_checks=True) is None


def test_no_job_starts_after_a_pause(staged):
    staged.send(c.Pause)
    assert staged.write(job(), for_checks=True) is None


def test_no_job_starts_through_git():
    story = approved(via_git=True)
    story.stage()
    assert pending.for_worker(story.goal) is None and pending.for_grader(story.goal)


@pytest.mark.parametrize("ending", [c.Pause, c.Clear, "pass", "fail"])
def test_only_its_own_jobs_are_deleted_and_only_once_grading_stops(grading, ending):
    assert grading.write(job("delete"), for_checks=True) is None
    if isinstance(ending, str):
        grading.grade(grading.goal.grading.staged, a=ending)
    else:
        grading.send(ending)
    assert pending.for_worker(grading.goal).name == "remove_jobs" and grading.claim()
    assert grading.write(job("delete", "migrate"), for_checks=True) is None
    assert grading.write(job(), for_checks=True) is None
    assert grading.write(job("delete"), for_checks=True) and grading.finish()
    assert grading.report(e.JobsRemoved(worker="one"))
    assert grading.report(e.JobsRemoved(worker="one")) is None
    assert not grading.goal.work.change_batches


def test_grading_resumes_only_with_new_jobs(grading):
    grading.send(c.Pause)
    grading.send(c.Resume)
    assert grading.report(e.JobsRemoved(worker="one"))
    assert pending.for_grader(grading.goal) is None
    assert pending.for_worker(grading.goal).name == "start_jobs"
