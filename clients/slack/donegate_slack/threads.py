"""Reads and writes threads. The bot stores nothing: labels name the thread, and messages name the goal."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, Self

from donegate.core.objects import Obj, dig
from donegate.errors import Refused
from donegate_slack.api import SlackApi
from donegate_slack.blocks import Message

log = logging.getLogger(__name__)

_METADATA_TYPE = "donegate_goal"


class Thread(NamedTuple):
    channel: str
    ts: str

    @classmethod
    def of(cls, labels: Mapping[str, str]) -> Self | None:
        channel, ts = labels.get("slack.channel"), labels.get("slack.thread")
        return cls(channel, ts) if channel and ts else None

    @property
    def labels(self) -> dict[str, str]:
        return {"slack.channel": self.channel, "slack.thread": self.ts}


class _Posted(NamedTuple):
    ts: str
    goal_id: str
    key: str
    digest: str


@dataclass(frozen=True)
class ThreadStore:
    api: SlackApi
    bot: str

    async def goal_before(self, thread: Thread, ts: str) -> str | None:
        """Returns the thread's newest goal at time `ts`, so that a late retry finds the same one."""
        earlier = [one.goal_id for one in await self._posted(thread) if Decimal(one.ts) < Decimal(ts)]
        return next(reversed(dict.fromkeys(earlier)), None)

    async def sync(self, thread: Thread, goal_id: str, wanted: Sequence[Message]) -> None:
        """Posts or updates the messages. It reads first, so that a lost response causes no duplicate."""
        posted = {one.key: one for one in await self._posted(thread) if one.goal_id == goal_id}
        for message in wanted:
            if message.key not in posted:
                quiet = {"unfurl_links": False, "unfurl_media": False, "mrkdwn": False}
                content = _content(thread, goal_id, message) | quiet
                await self.api.call("chat.postMessage", thread_ts=thread.ts, **content)
        for message in wanted:
            existing = posted.get(message.key)
            if existing and existing.digest != message.digest:
                try:
                    await self.api.call("chat.update", ts=existing.ts, **_content(thread, goal_id, message))
                except Refused as error:
                    log.warning("goal %s: %s", goal_id, error)

    async def _posted(self, thread: Thread) -> list[_Posted]:
        query = {"channel": thread.channel, "ts": thread.ts, "include_all_metadata": True, "limit": 200}
        pages = [await self.api.call("conversations.replies", **query)]
        while cursor := dig(pages[-1], "response_metadata", "next_cursor"):
            pages.append(await self.api.call("conversations.replies", cursor=cursor, **query))
        return [
            _Posted(message["ts"], **message["metadata"]["event_payload"])
            for page in pages
            for message in page["messages"]
            if message.get("user") == self.bot and dig(message, "metadata", "event_type") == _METADATA_TYPE
        ]


def _content(thread: Thread, goal_id: str, message: Message) -> Obj:
    payload = {"goal_id": goal_id, "key": message.key, "digest": message.digest}
    return {
        "channel": thread.channel,
        "text": message.text,
        "blocks": message.blocks,
        # Without this, an update turns a bare @channel into a mention.
        "parse": "none",
        "link_names": False,
        "metadata": {"event_type": _METADATA_TYPE, "event_payload": payload},
    }
