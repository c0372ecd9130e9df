"""A control loop: watches one kind, and reconciles each object that changed."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable

from donegate.core.objects import Obj
from donegate.errors import DonegateError
from donegate_local.sandbox.client import SandboxClient

log = logging.getLogger(__name__)

WORKERS = 8
MAX_RETRY_DELAY = 5


class Requeue(Exception):
    """The object depends on something that is missing, so it is reconciled again later."""


class Reconciler:
    def __init__(self, client: SandboxClient, kind: str, handle: Callable[[Obj], Awaitable[None]]) -> None:
        self.objects: dict[str, Obj] = {}
        self._client, self._kind, self._handle = client, kind, handle
        self._queue: asyncio.Queue[str] = asyncio.Queue()
        self._queued: set[str] = set()
        self._tries: Counter[str] = Counter()
        self._retries: dict[str, asyncio.TimerHandle] = {}

    async def run(self, field_selector: str | None = None) -> None:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(WORKERS):
                tasks.create_task(self._work())
            async for change, objects, _ in self._client.follow(self._kind, field_selector):
                if change == "SYNC":
                    self.objects.clear()
                for obj in objects:
                    uid = obj["metadata"]["uid"]
                    if change == "DELETED":
                        self.objects.pop(uid, None)
                    else:
                        self.objects[uid] = obj
                        self._enqueue(uid)

    def _enqueue(self, uid: str) -> None:
        if uid not in self._queued:
            self._queued.add(uid)
            self._queue.put_nowait(uid)

    async def _work(self) -> None:
        while True:
            uid = await self._queue.get()
            self._queued.discard(uid)
            if retry := self._retries.pop(uid, None):
                retry.cancel()
            if uid not in self.objects or await self._try_reconcile(self.objects[uid]):
                del self._tries[uid]
            else:
                self._tries[uid] = min(self._tries[uid] + 1, 4 * MAX_RETRY_DELAY)
                self._retries[uid] = asyncio.get_running_loop().call_later(
                    self._tries[uid] / 4, self._enqueue, uid
                )

    async def _try_reconcile(self, obj: Obj) -> bool:
        try:
            await self._handle(obj)
        except (Requeue, DonegateError) as error:
            log.debug("%s %s: %r", self._kind, obj["metadata"]["name"], error)
        except Exception:
            log.exception("The sandbox cannot handle %s %s", self._kind, obj["metadata"]["name"])
        else:
            return True
        return False
