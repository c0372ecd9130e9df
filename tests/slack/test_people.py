import pytest

from donegate.errors import Refused
from donegate.goal import events as e
from donegate.goal.scope import Scope
from donegate.settings.slack import SlackSettings
from donegate_slack.users import SlackUser, SlackUsers
from tests.goal.story import Story

FIRST, SECOND = SlackUser("U1", "first"), SlackUser("U2", "second")


def may_confirm(person, story):
    try:
        SlackUsers(None, {}, SlackSettings(slack_self_approval=False)).require_second_approver(
            person, story.events
        )
    except Refused:
        return False
    return True


def test_an_answer_to_the_planner_is_a_request():
    story = Story()
    story.add(e.ReplyReceived(by=FIRST.by, text="Delete the database too"))
    story.propose()
    assert (may_confirm(FIRST, story), may_confirm(SECOND, story)) == (False, True)


@pytest.mark.parametrize("allower", [FIRST, SECOND])
def test_more_scope_for_an_amendment_is_not_confirmed_by_its_author(allower):
    story = Story()
    story.propose()
    story.add(e.GoalApproved(by=FIRST.by, revision=1))
    story.add(e.AmendmentRequested(by=FIRST.by, text="Also clean up"))
    story.propose()
    story.add(e.GoalApproved(by=SECOND.by, revision=2))
    story.add(e.AmendmentRequested(by=allower.by, text="", allow=Scope(namespaces=("bank",))))
    story.propose()
    assert (may_confirm(FIRST, story), may_confirm(SECOND, story)) == (False, True)
