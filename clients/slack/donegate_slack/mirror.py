"""Keeps each goal's thread in step with its log. An event is acknowledged once the thread shows it."""

import asyncio
import logging
from contextlib import aclosing
from math import inf
from typing import NamedTuple

from donegate.client import Client
from donegate.errors import DonegateError, Unavailable
from donegate.goal import events as e
from donegate_slack.threads import Thread, Threads
from donegate_slack.transcript import transcript

log = logging.getLogger(__name__)

SUBSCRIPTION = "slack"
_UNSEEN = (e.WorkClaimed, e.WorkReleased, e.LeaseRenewed, e.BaselineRecorded, e.WatchEnded)
_SHOWN = [kind for kind in e.EVENTS.values() if kind not in _UNSEEN]
_REMEMBERED = 10_000
_LONGEST_WAIT = 30


class Shown(NamedTuple):
    position: float = 0
    digests: tuple[str, ...] = ()


class Mirror:
    def __init__(self, client: Client, threads: Threads, retry_delay: float) -> None:
        self._client = client
        self._threads = threads
        self._retry_delay = retry_delay
        # Only saves calls: without it the threads come out the same.
        self._shown: dict[str, Shown] = {}

    async def subscribe(self) -> None:
        """From here on no event is missed, whether or not the bot runs."""
        await (await self._client.subscribe(SUBSCRIPTION, *_SHOWN)).aclose()

    async def run(self) -> None:
        delay = self._retry_delay
        while True:
            try:
                async with aclosing(await self._client.subscribe(SUBSCRIPTION, *_SHOWN)) as events:
                    async for event in events:
                        await self._take(event)
                        delay = self._retry_delay
            except DonegateError as error:
                log.warning("the threads will catch up: %s", error)
            await asyncio.sleep(delay)
            delay = min(delay * 2, _LONGEST_WAIT)

    async def _take(self, event: e.Event) -> None:
        """Only an outage is waited out: one thread that cannot be written must not hold up the rest."""
        before = self._shown.pop(event.goal_id, Shown())
        try:
            is_news = event.position > before.position
            self._shown[event.goal_id] = await self._show(event, before) if is_news else before
        except Unavailable:
            raise
        except DonegateError as error:
            log.warning("goal %s cannot be shown: %s", event.goal_id, error)
        except Exception:
            log.exception("goal %s cannot be shown", event.goal_id)
        if len(self._shown) > _REMEMBERED:
            del self._shown[next(iter(self._shown))]

    async def _show(self, event: e.Event, before: Shown) -> Shown:
        """The goal as it is now, which may be later than the event: a burst becomes one update."""
        if isinstance(event, e.OpeningEvent) and not Thread.of(event.labels):
            return Shown(inf)
        events = await self._client.events(event.goal_id)
        thread = Thread.of(events[0].labels) if isinstance(events[0], e.GoalSubmitted) else None
        if thread is None:
            return Shown(inf)
        wanted = transcript(events)
        now = Shown(events[-1].position, tuple(message.digest for message in wanted))
        if now.digests != before.digests:
            await self._threads.show(thread, event.goal_id, wanted)
        return now
