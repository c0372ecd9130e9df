import pytest

from donegate.bus.goal_log import EventRejected, GoalLog
from donegate.goal import commands as c
from donegate.goal import events as e
from donegate_worker.lease import WorkerLease
from tests.goal.story import GOAL, Story


def approve(story):
    story.propose()
    story.send(c.Approve, revision=story.goal.planning.revisions)
    story.baseline()


def amended(story):
    story.send(c.Amend, text="Three replicas")
    approve(story)


def sent_back(story):
    story.add(e.CompletionStaged(worker="other", revision=1, attempt=1))
    story.add(e.DeficiencyReported(revision=1, attempt=1, outcomes=()))


@pytest.mark.parametrize("meanwhile", [amended, sent_back])
async def test_a_worker_that_was_frozen_cannot_report_old_work_for_the_next_attempt(nats, meanwhile):
    story, log = Story(), GoalLog(await nats.bus("admin"), "test")

    async def store():
        for event in story.events[(await log.open(GOAL, story.events[0])).position :]:
            await log.append(GOAL, lambda _: event)  # noqa: B023

    approve(story)
    await store()
    claim = WorkerLease(GoalLog(await nats.bus("worker"), "worker"), await log.load(GOAL), "frozen")
    await claim.renew(lease=0)
    story.claim("frozen")
    meanwhile(story)
    await store()
    with pytest.raises(EventRejected):
        await claim.renew(lease=20)
