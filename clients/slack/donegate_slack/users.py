"""Identifies Slack users, and checks what they may do."""

from collections.abc import Sequence
from typing import NamedTuple

from donegate.core.objects import Obj, dig
from donegate.errors import Refused
from donegate.goal import events as e
from donegate.goal.evolve import evolve
from donegate.settings.slack import SlackSettings
from donegate_slack.api import SlackApi


class SlackUser(NamedTuple):
    id: str
    name: str

    @property
    def by(self) -> str:
        """The name that is stored in the goal's log."""
        return f"{self.name} ({self.id})"

    def sent(self, event: e.UserEvent) -> bool:
        return event.by.endswith(f"({self.id})")


class SlackUsers:
    def __init__(self, api: SlackApi, workspace: Obj, settings: SlackSettings) -> None:
        self._api = api
        self._workspace = workspace
        self._settings = settings

    async def member(self, user_id: str) -> SlackUser:
        """Refuses guests and outsiders, because a question reads the cluster without an approval."""
        user = (await self._api.call("users.info", user=user_id))["user"]
        company = self._workspace.get("enterprise_id")
        is_ours = user.get("team_id") == self._workspace["team_id"] or (
            company and dig(user, "enterprise_user", "enterprise_id") == company
        )
        if (user.get("is_restricted") or not is_ours) and user_id not in self._settings.slack_approvers:
            raise Refused("Guests and people from other organisations cannot give me tasks.")
        return SlackUser(user_id, user["name"])

    async def approver(self, user_id: str) -> SlackUser:
        if not self._settings.slack_approvers:
            raise Refused("Nobody can decide in Slack: DONEGATE_SLACK_APPROVERS lists no one.")
        if user_id not in self._settings.slack_approvers:
            raise Refused("Only an approver can do that, and DONEGATE_SLACK_APPROVERS does not list you.")
        return await self.member(user_id)

    def require_second_approver(self, user: SlackUser, events: Sequence[e.Event]) -> None:
        if not self._settings.slack_self_approval and any(map(user.sent, _requests_for_proposal(events))):
            raise Refused("You asked for this, so another approver has to confirm it.")


def _requests_for_proposal(events: Sequence[e.Event]) -> list[e.UserEvent]:
    """Returns the requests that led to the open proposal. Editing, rejecting or allowing scope is review."""
    approved: list[e.UserEvent] = []
    since: list[e.UserEvent] = []
    goal = None
    for event in events:
        match event:
            case e.GoalApproved():
                approved, since = since or approved, []
            case e.GoalDismissed():
                since = []
            case e.OpeningEvent():
                since.append(event)
            case e.AmendmentRequested() if event.text or event.materials:
                since.append(event)
            case e.ReplyReceived() if event.text and goal and goal.planning.requests:
                since.append(event)
        goal = evolve(goal, event)
    # A proposal that nobody asked for repeats the last approved one, with a new diff or more scope.
    return since or approved
