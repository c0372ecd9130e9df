"""The rubric library. One key holds what is current for an (agent, action), and its history the rest."""

import asyncio
from collections.abc import Callable

from donegate.bus.connection import Bus
from donegate.core.payloads import parse
from donegate.errors import Unavailable
from donegate.rubrics.bucket import Bucket
from donegate.rubrics.entry import LibraryEntry
from donegate.rubrics.names import token
from donegate.rubrics.rubric import GeneratedRubric

_READS_AT_ONCE = 32
_TRIES = 50


class RubricStore:
    def __init__(self, bus: Bus) -> None:
        self._bucket = Bucket(bus, "RUBRICS")

    async def load(self, agent: str, action: str) -> GeneratedRubric | None:
        """The active version. A draft never loads."""
        return (await self.entry(agent, action)).active

    async def active(self, agent: str | None = None) -> list[GeneratedRubric]:
        return [entry.active for entry in await self.entries(agent) if entry.active]

    async def entry(self, agent: str, action: str) -> LibraryEntry:
        return (await self._read(agent, action))[0]

    async def entries(self, agent: str | None = None) -> list[LibraryEntry]:
        keys = await self._bucket.keys(f"{token(agent) if agent else '*'}.*")
        entries = []
        for start in range(0, len(keys), _READS_AT_ONCE):
            values = await asyncio.gather(*map(self._bucket.get, keys[start : start + _READS_AT_ONCE]))
            entries += [parse(LibraryEntry, value) for value, _ in values if value]
        return entries

    async def versions(self, agent: str, action: str) -> list[GeneratedRubric]:
        """The newest first, each with the status that it has now."""
        found: dict[int, GeneratedRubric] = {}
        entry = LibraryEntry(agent=agent, action=action)
        async for value in self._bucket.history(_key(agent, action)):
            entry = parse(LibraryEntry, value)
            found |= {rubric.version: rubric for rubric in (entry.active, entry.draft) if rubric}
        return [
            found[version].noting(status=entry.status_of(version)) for version in sorted(found, reverse=True)
        ]

    async def change(
        self, agent: str, action: str, change: Callable[[LibraryEntry], LibraryEntry]
    ) -> tuple[LibraryEntry, LibraryEntry]:
        """The entry before and after. If someone else writes first, `change` decides again."""
        for _ in range(_TRIES):
            before, revision = await self._read(agent, action)
            after = change(before)
            if after == before or await self._bucket.replace(_key(agent, action), after, revision):
                return before, after
        raise Unavailable(f"the rubric of {agent} {action} keeps changing: try again")

    async def _read(self, agent: str, action: str) -> tuple[LibraryEntry, int]:
        value, revision = await self._bucket.get(_key(agent, action))
        return parse(LibraryEntry, value) if value else LibraryEntry(agent=agent, action=action), revision


def _key(agent: str, action: str) -> str:
    return f"{token(agent)}.{token(action)}"
