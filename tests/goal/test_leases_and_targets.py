from datetime import timedelta

import pytest

from donegate.core.objects import ClusterIdentity, Target
from donegate.errors import Refused
from donegate.goal import commands as c
from donegate.goal import decide
from donegate.goal import events as e
from donegate.goal.assignment import Assignment
from tests.goal.story import Story

LEASE = {"holder": "run", "seconds": 10}


@pytest.fixture
def leased():
    story = Story()
    story.propose()
    story.send(c.Approve, revision=1, lease=LEASE)
    story.baseline()
    story.claim()
    return story


def test_no_write_begins_while_the_lease_is_expired(leased):
    leased.now += timedelta(seconds=10)
    assert leased.write() is None
    leased.add(decide.renew(leased.goal, "run"))
    assert leased.write()


def test_a_resume_without_a_lease_hands_the_goal_to_a_long_running_stack(leased):
    leased.now += timedelta(seconds=10)
    assert leased.send(c.Resume)
    assert leased.write()
    with pytest.raises(Refused, match="taken over"):
        decide.renew(leased.goal, "run")


def test_a_new_stack_waits_for_a_renewal(leased):
    leased.now += timedelta(seconds=1)
    stack = Assignment(temporary=False, started_at=leased.now)
    assert not stack.includes(leased.goal, leased.now)
    leased.add(decide.renew(leased.goal, "run"))
    assert stack.includes(leased.goal, leased.now)


def test_a_pause_stops_a_chat():
    story = Story(e.ChatOpened)
    assert story.send(c.Pause)
    assert not story.goal.is_busy
    assert story.send(c.Reply, text="Go on")
    assert story.goal.is_busy


def target(user="team", name="prod", server="https://gateway", **proof):
    return Target(cluster=ClusterIdentity(name=name, server=server, **proof), user=user)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (target(uid="1"), target(uid="1", name="vpn", server="https://direct"), True),
        (target(uid="1"), target(uid="2"), False),
        (target(uid="1"), target(uid="1", user="admin"), False),
        (target(uid="1"), target(uid="1", user=None), True),
        (target(root_ca="a"), target(root_ca="b", uid="2"), False),
        (target(root_ca="a"), target(root_ca="a", server="https://shares-the-ca"), False),
        (target(root_ca="a"), target(root_ca="a", uid="1", name="in-cluster", server="https://pod"), True),
        (target(), target(), True),
        (target(), target(name="dev"), False),
    ],
)
def test_when_two_targets_are_the_same(one, other, same):
    assert (one.same_as(other), other.same_as(one)) == (same, same)
