"""What needs a person now. A status shows proposals and blocks, but not regressions or offers."""

from collections import deque
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import Field

from donegate.client import Client
from donegate.core.concurrency import gather_limited
from donegate.core.objects import Data
from donegate.errors import Refused
from donegate.goal.queries import GoalSummary
from donegate.goal.state import Goal
from donegate_web.feed import EventFeed, Notice
from donegate_web.replay import replay

_SIGNS = ("GoalRegressed", "ChangesOffered")
_SHOWN = 30
_REMEMBERED = 500
# Nothing closes a regression that is left alone, so it leaves the inbox with age.
_NEWS_FOR = timedelta(days=1)


class Need(Data):
    kind: Literal["regressed", "offer", "blocked", "proposed"]
    since: datetime
    why: str
    goal: GoalSummary


class Needs(Data):
    needs: tuple[Need, ...] = Field(description=f"The most urgent first; at most {_SHOWN}")
    total: int


class Inbox:
    def __init__(self, client: Client, feed: EventFeed) -> None:
        self._client, self._feed = client, feed
        self._found: dict[str, Need] = {}
        self._suspects: set[str] = set()
        self._in_hand: set[str] = set()
        self._knows_the_past = False
        feed.observers.append(self._notice)

    async def needs(self) -> Needs:
        """One call at a time."""
        await self._catch_up()
        since = datetime.now(UTC) - _NEWS_FOR
        found = [need for need in self._found.values() if need.kind == "offer" or need.since > since]
        total = len(found) - sum(need.goal.status in ("blocked", "proposed") for need in found)
        found.sort(key=lambda need: (need.kind, need.since), reverse=True)
        kinds: tuple[Literal["blocked", "proposed"], ...] = ("blocked", "proposed")
        for kind in kinds:
            page = await self._client.goals(kind, limit=_SHOWN)
            total += page.counts.get(kind, 0)
            others = (goal for goal in page.goals if goal.id not in self._found)
            found += [Need(kind=kind, since=goal.updated_at, why=goal.reason, goal=goal) for goal in others]
        return Needs(needs=tuple(found[:_SHOWN]), total=total)

    def _notice(self, notice: Notice) -> None:
        if notice.type in _SIGNS or notice.goal_id in self._found or notice.goal_id in self._in_hand:
            self._suspects.add(notice.goal_id)

    async def _catch_up(self) -> None:
        await self._feed.start()
        if not self._knows_the_past:
            past = [heard.fields["goal_id"] async for heard in replay(self._client.bus, 0, *_SIGNS)]
            self._suspects.update(deque(past, _REMEMBERED))
            self._knows_the_past = True
        self._in_hand, self._suspects = self._suspects, set()
        try:
            await gather_limited(self._look_at, list(self._in_hand))
        finally:
            self._suspects |= self._in_hand

    async def _look_at(self, goal_id: str) -> None:
        try:
            need = _need_of(await self._client.goal(goal_id))
        except Refused:
            need = None  # It has been swept away.
        self._found.pop(goal_id, None)
        if need:
            self._found[goal_id] = need
        self._in_hand.discard(goal_id)


def _need_of(goal: Goal) -> Need | None:
    if (offer := goal.offer) and not goal.offers.accepted:
        what = "An undo" if offer.purpose == "undo" else "The agent's change"
        return Need(
            kind="offer", since=offer.at, why=f"{what} waits to be confirmed", goal=GoalSummary.of(goal)
        )
    if (regression := goal.grading.regression) and not goal.offers.undone:
        why = "; ".join(criterion.reason for criterion in regression.criteria)[:1000]
        return Need(kind="regressed", since=regression.at, why=why, goal=GoalSummary.of(goal))
    return None
