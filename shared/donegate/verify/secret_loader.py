"""Loads Secrets before a failed check quotes a field, which may hold a copy of one's value."""

import asyncio
from collections.abc import Hashable, Sequence

from donegate.core.masking import known_secrets
from donegate.core.objects import Obj, Ref
from donegate.criteria.check_types import Expr, Matches, Valid, Wired
from donegate.errors import DonegateError
from donegate.verify.feeds import Source
from donegate.verify.session import READ_TIMEOUT, Session
from donegate.verify.tracker import Tracker

# The other checks quote only logs, answers and messages, which the reader has masked.
_QUOTING_CHECKS = (Expr, Matches, Valid, Wired)


class SecretLoader:
    """Checks that pass cost no read, and one that fails costs one for each edit of its objects."""

    def __init__(self, reader: Source, session: Session, trackers: Sequence[Tracker]) -> None:
        self._reader, self._session, self._trackers = reader, session, trackers
        self._covered: set[Hashable] = set()

    async def catch_up(self, timeout: float = READ_TIMEOUT) -> None:
        """Brings the checks up to date, and the current scope with them."""
        await self._session.catch_up(timeout)
        await self.load(timeout)

    async def load(self, timeout: float) -> None:
        failing = [
            tracker
            for tracker in self._trackers
            if isinstance(tracker.criterion.check, _QUOTING_CHECKS) and tracker.judgement.state != "ok"
        ]
        revisions = {_revision(obj) for tracker in failing for obj in _objects(tracker)}
        if revisions <= self._covered:
            return
        self._covered |= revisions
        try:
            async with asyncio.timeout(timeout):
                await self._reader.learn_secrets_around([o for one in self._trackers for o in _objects(one)])
        except TimeoutError, DonegateError:
            known_secrets().is_incomplete = True
        # A secret that was cut in two is no longer recognised, so those values are quoted again.
        if cut_short := [tracker for tracker in failing if "…" in str(tracker.outcome)]:
            for tracker in cut_short:
                tracker.invalidate()
            await self._session.catch_up(timeout)


def _objects(tracker: Tracker) -> list[Obj]:
    return tracker.value[1] if tracker.value else []


def _revision(obj: Obj) -> Hashable:
    metadata = obj["metadata"]
    return Ref.of(obj).key, metadata.get("uid"), metadata.get("generation") or metadata.get("resourceVersion")
