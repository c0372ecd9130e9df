"""Loads Secrets before a failed check quotes a field, which may hold a copy of one's value."""

import asyncio
from collections.abc import Hashable, Sequence

from donegate.core.masking.known import known_secrets
from donegate.core.objects import Obj, Ref
from donegate.errors import DonegateError
from donegate.verify.dump import Source
from donegate.verify.session import READ_TIMEOUT, Session
from donegate.verify.tracker import Tracker


class SecretLoader:
    """Loads Secrets once for each version of a failing object. Passing checks cause no read."""

    def __init__(self, reader: Source, session: Session, trackers: Sequence[Tracker]) -> None:
        self._reader, self._session, self._trackers = reader, session, trackers
        self._covered: set[Hashable] = set()

    async def catch_up(self, timeout: float = READ_TIMEOUT) -> None:
        """Updates the checks, and adds the Secrets that they could quote to the masking scope."""
        await self._session.catch_up(timeout)
        await self.load(timeout)

    async def load(self, timeout: float) -> None:
        failing = [t for t in self._trackers if t.may_quote_fields and t.result.state != "ok"]
        revisions = {_revision(obj) for tracker in failing for obj in tracker.result.objects}
        if revisions <= self._covered:
            return
        self._covered |= revisions
        try:
            async with asyncio.timeout(timeout):
                objects = [obj for tracker in self._trackers for obj in tracker.result.objects]
                await self._reader.learn_secrets_around(objects)
        except TimeoutError, DonegateError:
            known_secrets().is_incomplete = True
        # A truncated secret is not recognised, so checks with truncated values run again.
        if cut_short := [tracker for tracker in failing if "…" in str(tracker.outcome)]:
            for tracker in cut_short:
                tracker.invalidate()
            await self._session.catch_up(timeout)


def _revision(obj: Obj) -> Hashable:
    metadata = obj["metadata"]
    return Ref.of(obj).key, metadata.get("uid"), metadata.get("generation") or metadata.get("resourceVersion")
