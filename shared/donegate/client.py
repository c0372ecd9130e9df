"""The Python client. It uses nothing but the public contract on the bus."""

import asyncio
import getpass
import hashlib
import logging
import uuid
import zlib
from base64 import b64decode, b64encode
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from donegate.bus import subscriptions, wire
from donegate.bus.blobs import CHUNK
from donegate.bus.connection import Bus
from donegate.bus.integrity import DamagedLog
from donegate.bus.layout import COMMAND, QUERY
from donegate.core.payloads import build
from donegate.errors import BadInput, Refused, Unavailable
from donegate.goal import commands as c
from donegate.goal.events import Event
from donegate.goal.evolve import evolve, fold
from donegate.goal.lease import LeaseRequest
from donegate.goal.queries import EventsPage, GoalPage, Setup, TextPage
from donegate.goal.state import Goal, Status

if TYPE_CHECKING:
    from donegate.rubrics.client import RubricClient
    from donegate.rubrics.rubric import GeneratedRubric

log = logging.getLogger(__name__)

_LOOK_AGAIN = 5
_TRIES = 4


class Client:
    """`async with await Client.connect(url) as client`. A refusal raises a `DonegateError`."""

    def __init__(self, bus: Bus, by: str | None = None) -> None:
        self.bus = bus
        self.by = by or getpass.getuser()
        self.request = bus.request
        # If set, it goes with each command, and the goal is paused unless `renew` is called in time.
        self.lease: LeaseRequest | None = None

    @classmethod
    async def connect(
        cls, url: str, *, by: str | None = None, creds: Path | None = None, ca: Path | None = None
    ) -> Self:
        """`by` is the name under which orders are logged. Each order can give another."""
        return cls(await Bus.open(url, creds=creds, ca=ca), by)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.bus.close()

    # Orders. `fields` are those of the command with the same name in `donegate.goal.commands`.

    async def submit(self, task: str = "", **fields: Any) -> str:
        """Returns the goal's id."""
        return str((await self._send(c.Submit, task=task, **fields))["goal_id"])

    async def approve(self, goal_id: str, revision: int, **fields: Any) -> None:
        await self._send(c.Approve, goal_id=goal_id, revision=revision, **fields)

    async def edit(self, goal_id: str, revision: int, **fields: Any) -> None:
        await self._send(c.Edit, goal_id=goal_id, revision=revision, **fields)

    async def reject(self, goal_id: str, revision: int, feedback: str, **fields: Any) -> None:
        await self._send(c.Reject, goal_id=goal_id, revision=revision, feedback=feedback, **fields)

    async def dismiss(self, goal_id: str, **fields: Any) -> None:
        await self._send(c.Dismiss, goal_id=goal_id, **fields)

    async def amend(self, goal_id: str, text: str = "", **fields: Any) -> None:
        await self._send(c.Amend, goal_id=goal_id, text=text, **fields)

    async def reply(self, goal_id: str, text: str = "", **fields: Any) -> None:
        await self._send(c.Reply, goal_id=goal_id, text=text, **fields)

    async def pause(self, goal_id: str, **fields: Any) -> None:
        await self._send(c.Pause, goal_id=goal_id, **fields)

    async def resume(self, goal_id: str, **fields: Any) -> None:
        await self._send(c.Resume, goal_id=goal_id, **fields)

    async def clear(self, goal_id: str, **fields: Any) -> None:
        await self._send(c.Clear, goal_id=goal_id, **fields)

    async def undo(self, goal_id: str, **fields: Any) -> None:
        """Asks for the diff. It comes as the goal's `offer`, to `confirm`."""
        await self._send(c.Undo, goal_id=goal_id, **fields)

    async def confirm(self, goal_id: str, offer: int, accept: bool = True, **fields: Any) -> None:
        await self._send(c.Confirm, goal_id=goal_id, offer=offer, accept=accept, **fields)

    async def renew(self, goal_id: str) -> None:
        assert self.lease
        payload = {"goal_id": goal_id, "holder": self.lease.holder}
        await self.request(f"{COMMAND}.renew", payload, self.lease.seconds / 2)

    async def delete(self, goal_id: str, **fields: Any) -> None:
        """Removes its log, files, transcripts and prior values for good. The cluster is not changed."""
        await self._send(c.Delete, goal_id=goal_id, **fields)

    # Questions

    async def setup(self) -> Setup:
        return Setup.model_validate(await self.request(f"{QUERY}.setup", {}))

    async def goals(
        self, *status: Status, prefix: str = "", before: int | None = None, limit: int = 50
    ) -> GoalPage:
        query = {"status": status, "prefix": prefix, "before": before, "limit": limit}
        return GoalPage.model_validate(await self.request(f"{QUERY}.list", query))

    async def goal(self, goal_id: str) -> Goal:
        goal = fold(await self.events(goal_id))
        assert goal
        return goal

    async def events(self, goal_id: str) -> list[Event]:
        return [event async for _, event in self._stored(goal_id, 0)]

    async def manifests(self, goal_id: str) -> str:
        """What the goal applied, as YAML, with Secrets masked."""
        pages = [TextPage(text="", next=0)]
        while (offset := pages[-1].next) is not None:
            query = {"goal_id": goal_id, "offset": offset}
            pages.append(TextPage.model_validate(await self.request(f"{QUERY}.manifests", query)))
        return "".join(page.text for page in pages)

    @property
    def rubrics(self) -> RubricClient:
        from donegate.rubrics.client import RubricClient

        return RubricClient(self.request)

    async def load_rubric(self, agent: str, action: str) -> GeneratedRubric | None:
        """The active rubric for that kind of work."""
        return await self.rubrics.load(agent, action)

    # Waiting

    async def follow(self, goal_id: str) -> AsyncGenerator[tuple[Goal, list[Event]]]:
        """The goal with all its events so far, then again with each few that follow. None is missed."""
        async with subscriptions.live(self.bus, goal_id) as live:
            goal: Goal | None = None
            sequence = position = 0
            heard = None
            while True:
                news: list[tuple[int, Event]] = []
                try:
                    if heard and heard.fields["position"] == position + 1:
                        news = [(heard.sequence, await self._decoded(heard.fields))]
                    elif not heard or heard.fields["position"] > position:
                        news = [stored async for stored in self._stored(goal_id, sequence)]
                except Unavailable:
                    if goal is None or self.bus.nc.is_closed:
                        raise
                for sequence, event in news:  # noqa: B007
                    goal, position = evolve(goal, event), event.position
                if goal and news:
                    yield goal, [event for _, event in news]
                try:
                    async with asyncio.timeout(_LOOK_AGAIN):
                        heard = await live.get()
                except TimeoutError:
                    heard = None

    async def wait(self, goal_id: str, *status: Status, timeout: float | None = None) -> Goal:
        """Until the goal has one of these statuses. By default, until it has ended or needs a person."""
        async with asyncio.timeout(timeout), aclosing(self.follow(goal_id)) as updates:
            async for goal, _ in updates:
                if goal.status in status if status else not goal.is_busy:
                    return goal
                if status and goal.ending:
                    break
        raise Refused(
            f"goal {goal_id} is {goal.status}, so it will not be {' or '.join(status)}", code="wrong_status"
        )

    async def subscribe(
        self, name: str, *types: type[Event], start: Literal["new", "all"] | int = "new"
    ) -> AsyncGenerator[Event]:
        """Events of all goals, in order and at least once, with none missed while the program is down."""
        await subscriptions.declare(self.bus, name, (kind.__name__ for kind in types), start)
        return self._durably(name)

    async def unsubscribe(self, name: str) -> None:
        await subscriptions.remove(self.bus, name)

    async def _durably(self, name: str) -> AsyncGenerator[Event]:
        async with aclosing(subscriptions.durably(self.bus, name)) as messages:
            async for heard in messages:
                try:
                    event = await self._decoded(heard.fields)
                except DamagedLog as error:
                    # It would come again for ever, and hold up the events of every other goal.
                    log.warning("an event is skipped: %s", error)
                    continue
                yield event

    async def _send(self, command: type[c.Submit | c.Command | c.Delete], **fields: Any) -> dict[str, Any]:
        given = {name: value for name, value in fields.items() if value is not None}
        defaults = {"by": self.by, "request_id": uuid.uuid4().hex, "lease": self.lease}
        defaults = {name: value for name, value in defaults.items() if name in command.model_fields}
        message = build(command, defaults | given)
        if isinstance(message, c.WithMaterials) and message.workspace:
            from donegate.tools.workspace import without_credential_files

            # The planner drops them too, but an upload is stored before the planner reads it.
            message = message.model_copy(update={"workspace": without_credential_files(message.workspace)})
        payload = message.model_dump(mode="json", exclude_none=True)
        if isinstance(message, c.WithMaterials):
            payload = await self._with_upload(payload, message)
        send = partial(self.request, f"{COMMAND}.{command.__name__.lower()}", payload)
        # The request id makes it safe to send again what may have been stored.
        for delay in range(_TRIES - 1):
            try:
                return await send()
            except Unavailable as error:
                if error.code != "no_answer":
                    raise
                await asyncio.sleep(delay + 0.5)
        return await send()

    async def _with_upload(self, payload: dict[str, Any], message: c.WithMaterials) -> dict[str, Any]:
        bulky = set(c.Materials.model_fields)
        data = message.model_dump_json(include=bulky).encode()
        if len(data) <= CHUNK // 2:
            return payload
        if len(data) > c.MAX_UPLOAD:
            raise BadInput(f"the files come to {len(data) >> 20} MB; the limit is {c.MAX_UPLOAD >> 20} MB")
        digest = hashlib.sha256(data).hexdigest()
        for index, start in enumerate(range(0, len(data), CHUNK)):
            chunk = b64encode(data[start : start + CHUNK]).decode()
            await self.request(f"{COMMAND}.upload", {"digest": digest, "index": index, "data": chunk})
        return {name: value for name, value in payload.items() if name not in bulky} | {"upload": digest}

    async def _stored(self, goal_id: str, after: int) -> AsyncGenerator[tuple[int, Event]]:
        more = True
        while more:
            answer = await self.request(f"{QUERY}.events", {"goal_id": goal_id, "after": after})
            page = EventsPage.model_validate(answer)
            more = page.more
            for fields in page.events:
                after = fields["sequence"]
                yield after, await self._decoded(fields)

    async def _decoded(self, fields: Mapping[str, Any]) -> Event:
        return await wire.decode(dict(fields), self._whole)

    async def _whole(self, goal_id: str, name: str) -> bytes:
        queries = [
            {"goal_id": goal_id, "name": name, "index": index} for index in range(int(name.split("-")[1]))
        ]
        chunks = [b64decode((await self.request(f"{QUERY}.part", query))["data"]) for query in queries]
        return zlib.decompress(b"".join(chunks))
