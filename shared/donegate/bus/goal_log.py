"""A goal is its events. This reads them, and appends one at a time on condition that nobody else did."""

import asyncio
import logging
import secrets
import time
from collections import OrderedDict
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from donegate.bus import integrity, stored, wire
from donegate.bus.blobs import Blobs
from donegate.bus.connection import Bus, JetStreamError
from donegate.bus.integrity import DamagedLog
from donegate.bus.layout import APPEND, GOAL
from donegate.bus.stored import StoredMessage
from donegate.core import clock
from donegate.core.masking import mask_fields
from donegate.errors import DonegateError, Refused, Unavailable
from donegate.goal.events import Event, OpeningEvent
from donegate.goal.evolve import evolve
from donegate.goal.reports import admits
from donegate.goal.state import Goal
from donegate.telemetry.goals import appended

log = logging.getLogger(__name__)

_PATIENCE = 20
_CACHED_GOALS = 512


class EventRejected(Exception):
    """The goal has moved on, so this report no longer counts."""


@dataclass
class _Known:
    goal: Goal | None = None
    sequence: int = 0
    # For the append under way: the ids that were sent, and whether one has turned up in the log.
    sent: set[str] = field(default_factory=set)
    landed: bool = False
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def position(self) -> int:
        return self.goal.position if self.goal else 0

    def reset(self) -> None:
        self.goal, self.sequence = None, 0


class GoalLog:
    def __init__(self, bus: Bus, source: str) -> None:
        self.bus = bus
        self.parts = Blobs(bus, "PARTS")
        self._source = source
        self._known: OrderedDict[str, _Known] = OrderedDict()

    async def find(self, goal_id: str, *, including: int = 0) -> Goal | None:
        """`including` is the stream sequence of an event that the goal is known to have."""
        known = self._recall(goal_id)
        async with known.lock:
            await self._catch_up(goal_id, known)
            # A server that has lost the lead, and does not know it yet, still answers.
            if known.sequence < including:
                raise Unavailable(f"the bus answered with an outdated log of goal {goal_id}")
            return known.goal

    async def load(self, goal_id: str) -> Goal:
        return _existing(goal_id, await self.find(goal_id))

    async def find_undamaged(self, goal_id: str) -> Goal | None:
        """For looking at other goals: nobody works on a damaged one, so it is in nobody's way."""
        try:
            return await self.find(goal_id)
        except DamagedLog:
            return None

    async def messages(
        self, goal_id: str, after: int = 0
    ) -> AsyncGenerator[tuple[StoredMessage, dict[str, Any]]]:
        """Each event after a stream sequence, as its message and its fields, for a client to fold."""
        await self.load(goal_id)
        known = self._recall(goal_id)
        if after and after >= known.sequence:
            return
        # The goal may come from the cache, so the stored log is checked again as it is read.
        last_seen, position = known.sequence, None if after else 0
        # Reading starts one event early, whose position shows whether the next one is missing.
        start = max(after - 1, 0)
        async for message in stored.scan(self.bus, "GOALS", _subject(goal_id), start, bulk=not after):
            if fields := wire.genuine(message.subject, message.data):
                if position is not None:
                    integrity.require_position(goal_id, position + 1, fields.get("position"))
                position = fields["position"]
                if message.sequence > after:
                    after = message.sequence
                    yield message, fields
        if after < last_seen:
            async with known.lock:
                await self._require_last_event(goal_id, known)
                _existing(goal_id, known.goal)

    async def open(self, goal_id: str, event: OpeningEvent) -> Goal:
        """If another has opened this goal first, theirs is returned."""
        return (await self._append(goal_id, lambda goal: None if goal else event))[0]

    async def append(self, goal_id: str, decide: Callable[[Goal], Event | None]) -> Goal:
        return (await self._append(goal_id, lambda goal: decide(_existing(goal_id, goal))))[0]

    async def report(
        self, goal_id: str, event: Event, provided: Callable[[Goal], bool] = lambda _: True
    ) -> Goal:
        """Appends a service's report, or raises Dropped."""
        goal, admitted = await self._append(
            goal_id,
            lambda goal: event if goal and provided(goal) and admits(goal, event, clock.now()) else None,
        )
        if not admitted:
            raise EventRejected(event.type)
        return goal

    def forget(self, goal_id: str) -> None:
        self._known.pop(goal_id, None)

    def _recall(self, goal_id: str) -> _Known:
        known = self._known.setdefault(goal_id, _Known())
        self._known.move_to_end(goal_id)
        if len(self._known) > _CACHED_GOALS:
            self._known.popitem(last=False)
        return known

    async def _append(self, goal_id: str, decide: Callable[[Goal | None], Event | None]) -> tuple[Goal, bool]:
        known = self._recall(goal_id)
        async with known.lock:
            # A stale state will do to try an append, which the server checks. A refusal needs the truth.
            try:
                event = decide(known.goal)
            except DonegateError:
                event = None
            known.sent, known.landed = set(), False
            deadline = time.monotonic() + _PATIENCE
            while True:
                try:
                    if event and await self._store(goal_id, known, event):
                        return _existing(goal_id, known.goal), True
                    # An append that timed out may be stored all the same.
                    tried_after = known.sequence
                    await self._catch_up(goal_id, known)
                    if known.landed:
                        return _existing(goal_id, known.goal), True
                    if event and known.sequence == tried_after:
                        await self._require_last_event(goal_id, known)
                except Unavailable as error:
                    if error.code == "storage_full" or time.monotonic() > deadline:
                        raise
                    event = None
                    await asyncio.sleep(0.2)
                    continue
                if time.monotonic() > deadline:
                    raise Unavailable(f"the log of goal {goal_id} keeps changing")
                if (event := decide(known.goal)) is None:
                    return _existing(goal_id, known.goal), False

    async def _store(self, goal_id: str, known: _Known, event: Event) -> bool:
        stamp = {
            "goal_id": goal_id,
            "event_id": secrets.token_hex(16),
            "position": known.position + 1,
        }
        event = mask_fields(event).model_copy(update=stamp | {"at": clock.now()})
        goal = evolve(known.goal, event)
        data = await wire.encode(event, partial(self.parts.put, goal_id))
        condition = {
            "Nats-Expected-Last-Subject-Sequence": str(known.sequence),
            "Nats-Expected-Last-Subject-Sequence-Subject": _subject(goal_id),
        }
        known.sent.add(event.event_id)
        try:
            sequence = await self.bus.store(
                f"{APPEND}.{goal_id}.{event.type}",
                data,
                wire.headers(event, self._source, goal) | condition,
            )
        except JetStreamError as error:
            if not error.is_conflict:
                raise
            return False
        appended(known.goal, event, goal)
        known.goal, known.sequence = goal, sequence
        if isinstance(event, integrity.CHECKPOINTED):
            try:
                await integrity.write_checkpoint(self.bus, goal, sequence)
            except Unavailable as error:
                # The event itself is stored, so the command has succeeded.
                log.warning("the checkpoint of goal %s was not stored: %s", goal_id, error)
        return True

    async def _catch_up(self, goal_id: str, known: _Known) -> None:
        is_first_read = not known.sequence
        try:
            await self._fold_new_events(goal_id, known)
            if is_first_read and known.goal and known.goal.ending != "cleared":
                await self._require_checkpoint(goal_id, known, known.goal)
                await self._require_last_event(goal_id, known)
        except BaseException as error:
            # An append is tried from the cached state, so only a checked log may stay in the cache.
            if is_first_read or isinstance(error, DamagedLog):
                known.reset()
            raise

    async def _fold_new_events(self, goal_id: str, known: _Known) -> None:
        cached, ends_unreadable = known.goal, False
        async for message in stored.scan(
            self.bus, "GOALS", _subject(goal_id), known.sequence, bulk=not cached
        ):
            # A message that is no event does no harm if the events around it have no gap.
            fields = wire.genuine(message.subject, message.data)
            ends_unreadable = fields is None
            if fields is None:
                continue
            event = await wire.decode(fields, self.parts.get)
            if isinstance(event, OpeningEvent) and known.goal is cached:
                known.reset()  # The cached goal was removed, and the same request has come again.
            integrity.require_position(goal_id, known.position + 1, event.position)
            try:
                known.goal = evolve(known.goal, event)
            except ValueError, IndexError:
                raise DamagedLog(goal_id, f"event {event.position} cannot be a {event.type}") from None
            known.sequence = message.sequence
            known.landed |= event.event_id in known.sent
        if ends_unreadable:
            raise DamagedLog(goal_id, f"event {known.position + 1} is unreadable")

    async def _require_checkpoint(self, goal_id: str, known: _Known, goal: Goal) -> None:
        reached = await integrity.checkpointed_position(self.bus, goal)
        if known.position < reached:
            # It may have been appended since we read the log.
            await self._fold_new_events(goal_id, known)
        if known.position < reached:
            raise DamagedLog(goal_id, f"event {known.position + 1} is missing")

    async def _require_last_event(self, goal_id: str, known: _Known) -> None:
        """The log must end in a readable event, and not too early. A removed goal leaves the cache."""
        last = await stored.last(self.bus, "GOALS", _subject(goal_id))
        if last is None:
            # The server gives the same answer for a message that fails its checksum.
            if await stored.following(self.bus, "GOALS", _subject(goal_id), 0):
                raise DamagedLog(goal_id, "its last event is unreadable")
            known.reset()
        elif last.sequence < known.sequence:
            info = await self.bus.call("STREAM.INFO.GOALS")
            if info["config"]["num_replicas"] > 1 and info["state"]["last_seq"] < known.sequence:
                raise Unavailable(f"the bus answered with an outdated log of goal {goal_id}")
            raise DamagedLog(goal_id, f"event {known.position} is missing")


def _subject(goal_id: str) -> str:
    return f"{GOAL}.{goal_id}.*"


def _existing(goal_id: str, goal: Goal | None) -> Goal:
    if goal is None:
        raise Refused(f"there is no goal {goal_id}", code="not_found")
    return goal
