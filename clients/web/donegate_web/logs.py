"""The logs of the goals that people have open. Each look fetches only what is new."""

from dataclasses import dataclass

from donegate.bus.layout import QUERY
from donegate.client import Client
from donegate.goal.events import EVENTS, FORMAT, Event
from donegate.goal.evolve import fold
from donegate.goal.queries import EventsPage
from donegate.goal.state import Goal
from donegate_web.sharing import Shared

_KEPT = 32


@dataclass(frozen=True)
class Log:
    goal: Goal
    events: list[Event]
    sequence: int


class LogCache:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._shared = Shared[Log]()
        # The least recently used first.
        self._kept: dict[str, Log] = {}

    async def of(self, goal_id: str) -> Log:
        return await self._shared.get(goal_id, lambda: self._refresh(goal_id))

    async def _refresh(self, goal_id: str) -> Log:
        log = self._kept[goal_id] = await self._caught_up(goal_id, self._kept.pop(goal_id, None))
        if len(self._kept) > _KEPT:
            del self._kept[next(iter(self._kept))]
        return log

    async def _caught_up(self, goal_id: str, known: Log | None) -> Log:
        query = {"goal_id": goal_id, "after": known.sequence if known else 0}
        page = EventsPage.model_validate(await self._client.request(f"{QUERY}.events", query))
        if known and not page.events:
            return known
        earlier = known.events if known else []
        fresh = [fields for fields in page.events if fields["position"] > len(earlier)]
        if page.more or any("whole" in fields or fields["format"] != FORMAT for fields in fresh):
            news = (await self._client.events(goal_id))[len(earlier) :]
        else:
            news = [EVENTS[fields["type"]].model_validate(fields) for fields in fresh]
        goal = fold(news, known.goal if known else None)
        assert goal
        return Log(goal, earlier + news, page.events[-1]["sequence"])
