"""An in-memory index of every goal's status, built from the message headers in the log."""

from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import get_args

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from donegate.bus import layout, stored, wire
from donegate.bus.goal_log import GoalLog
from donegate.bus.integrity import DamagedLog
from donegate.core import clock
from donegate.core.concurrency import SharedRead, gather_limited
from donegate.errors import Refused
from donegate.goal.queries import GoalPage, GoalSummary, ListQuery
from donegate.goal.state import Ending, Status

FINISHED = get_args(Ending)
_STATUS: TypeAdapter[Status] = TypeAdapter(Status)
_TIME: TypeAdapter[datetime] = TypeAdapter(AwareDatetime)


@dataclass(slots=True)
class IndexEntry:
    first: int
    sequence: int
    messages: int
    status: Status
    updated_at: datetime
    summary: GoalSummary | None = None
    # What is wrong with its log. Such a goal is listed as blocked, because it needs a person.
    damage: str = ""


class GoalIndex:
    def __init__(self, goals: GoalLog) -> None:
        self._goals = goals
        # Oldest first.
        self.entries: dict[str, IndexEntry] = {}
        self._sequence = self._messages = 0
        # Goals whose log must be read whole before their entry is trusted.
        self._unchecked: set[str] = set()
        self._reads = SharedRead[None]()

    async def catch_up(self) -> None:
        await self._reads.get(self._read_new)

    async def _read_new(self) -> None:
        state = (await self._goals.bus.call("STREAM.INFO.GOALS"))["state"]
        if self._sequence:
            await self._read_up_to(state["last_seq"])
        # The counts differ once another planner has removed a goal, or the store has lost a message.
        if not self._sequence or self._messages != state["messages"]:
            await self._rebuild(state["last_seq"])
            # The server also counts messages that fail their checksum, which it never returns.
            self._messages = state["messages"]
        await gather_limited(self._check, list(self._unchecked))

    def forget(self, goal_id: str) -> None:
        if entry := self.entries.pop(goal_id, None):
            self._messages -= entry.messages

    async def damaged(self) -> dict[str, str]:
        """Returns what is wrong with each damaged log, by goal id."""
        await self.catch_up()
        return {goal_id: entry.damage for goal_id, entry in self.entries.items() if entry.damage}

    async def _rebuild(self, last_sequence: int) -> None:
        fresh = GoalIndex(self._goals)
        await fresh._read_up_to(last_sequence)
        for goal_id in self.entries.keys() - fresh.entries.keys():
            self._goals.forget(goal_id)
        self.entries, self._sequence = fresh.entries, fresh._sequence
        # A goal that looks open may have lost the event that ended it.
        still_open = {goal_id for goal_id, entry in self.entries.items() if entry.status not in FINISHED}
        self._unchecked = fresh._unchecked | still_open

    async def _read_up_to(self, last_sequence: int) -> None:
        if last_sequence <= self._sequence:
            return
        messages = stored.scan(self._goals.bus, "GOALS", f"{layout.GOAL}.>", self._sequence, bulk=False)
        async with aclosing(messages):
            async for message in messages:
                if message.sequence <= last_sequence:
                    self._add(message)
                if message.sequence >= last_sequence:
                    return

    def _add(self, message: stored.StoredMessage) -> None:
        goal_id = message.subject.split(".")[2]
        earlier = self.entries.get(goal_id) or IndexEntry(message.sequence, 0, 0, "blocked", clock.now())
        entry = replace(
            earlier, sequence=message.sequence, messages=earlier.messages + 1, summary=None, damage=""
        )
        self.entries[goal_id] = entry
        self._sequence, self._messages = message.sequence, self._messages + 1
        fields = wire.verified_fields(message.subject, message.data) or {}
        if earlier.damage or fields.get("position") != entry.messages:
            self._unchecked.add(goal_id)
        try:
            entry.updated_at = _TIME.validate_python(message.headers.get("ce-time"))
            entry.status = _STATUS.validate_python(message.headers.get(wire.STATUS))
        except ValidationError:
            self._unchecked.add(goal_id)

    async def _check(self, goal_id: str) -> None:
        if entry := self.entries.get(goal_id):
            try:
                async for _ in self._goals.messages(goal_id):
                    pass
            except DamagedLog as error:
                entry.status, entry.damage = "blocked", error.message
            except Refused as error:
                # It has just been removed, or a newer release wrote it. Neither is damage.
                if error.code not in ("not_found", "too_new"):
                    raise
        self._unchecked.discard(goal_id)

    async def page(self, query: ListQuery) -> GoalPage:
        await self.catch_up()
        matching = (
            (goal_id, entry)
            for goal_id, entry in reversed(self.entries.items())
            if (query.before is None or entry.first < query.before)
            and (not query.status or entry.status in query.status)
            and goal_id.startswith(query.prefix)
        )
        found = list(islice(matching, query.limit + 1))
        summaries = await gather_limited(self._summary, found[: query.limit])
        return GoalPage(
            goals=tuple(filter(None, summaries)),
            next=found[query.limit - 1][1].first if len(found) > query.limit else None,
            counts=Counter(entry.status for entry in self.entries.values()),
        )

    async def _summary(self, item: tuple[str, IndexEntry]) -> GoalSummary | None:
        goal_id, entry = item
        if entry.summary is None and not entry.damage:
            try:
                goal = await self._goals.find(goal_id)
            except DamagedLog as error:
                entry.status, entry.damage = "blocked", error.message
            else:
                if goal is None:
                    self.forget(goal_id)
                    return None
                entry.summary = GoalSummary.of(goal)
        return _damaged_summary(goal_id, entry) if entry.damage else entry.summary


def _damaged_summary(goal_id: str, entry: IndexEntry) -> GoalSummary:
    return GoalSummary(
        id=goal_id,
        status="blocked",
        objective="(damaged log)",
        reason=entry.damage,
        cluster="",
        namespace="",
        by="",
        labels={},
        submitted_at=entry.updated_at,
        updated_at=entry.updated_at,
        revision=0,
        attempts=0,
        passed=0,
        total=0,
        regressed=False,
    )
