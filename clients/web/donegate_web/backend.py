"""What the routes work with."""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Annotated, cast

from fastapi import Depends, Request, Response
from pydantic import BaseModel

from donegate.client import Client
from donegate_web.feed import EventFeed
from donegate_web.guard import Person
from donegate_web.inbox import Inbox
from donegate_web.logs import LogCache
from donegate_web.sharing import Shared


@dataclass(frozen=True)
class Backend:
    client: Client
    feed: EventFeed
    logs: LogCache
    inbox: Inbox
    _answers: Shared[str] = field(default_factory=lambda: Shared(rest=0.1))

    async def shared(self, key: Hashable, load: Callable[[], Awaitable[BaseModel]]) -> Response:
        """Loaded and spelt once for all who ask together."""

        async def spelt() -> str:
            return (await load()).model_dump_json()

        return Response(await self._answers.get(key, spelt), media_type="application/json")


async def _backend(request: Request) -> Backend:
    return cast(Backend, request.app.state.backend)


async def _person(request: Request) -> Person:
    return cast(Person, request.state.person)


Back = Annotated[Backend, Depends(_backend)]
Caller = Annotated[Person, Depends(_person)]
