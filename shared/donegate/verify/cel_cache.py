"""Caches one check's CEL results between runs, so that only changed objects are evaluated again."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from time import monotonic
from typing import Any

from donegate.checks.cluster_view import NotReadYet
from donegate.checks.probes import CelResult, WhatIf
from donegate.k8s.clean import without_managed_fields
from donegate.verify.cel_process import CEL

# After this much evaluation, a run stops to let the event loop do other work.
_SECONDS_PER_RUN = 1.0

# Each entry keeps its variables alive, so that their id() is not reused.
_Results = dict[Hashable, tuple[CelResult | Future[CelResult], object]]


class CelCache:
    """The cache of one check. It calls `run_again` when an interrupted run can continue."""

    def __init__(self, run_again: Callable[[], None]) -> None:
        self.interrupted = False
        self._run_again = run_again
        self._earlier: _Results = {}
        self._current: _Results = {}
        self._background: asyncio.Future[CelResult] | None = None
        self._seconds = 0.0

    @property
    def is_waiting(self) -> bool:
        return self._background is not None and not self._background.done()

    def begin_run(self) -> None:
        if self.interrupted:
            self._earlier |= self._current
        elif self._current:
            self._earlier = self._current
        self._current, self._seconds, self.interrupted = {}, 0.0, False

    def evaluate(self, expression: str, variables: dict[str, Any]) -> CelResult:
        """Returns the result, or raises NotReadYet so as not to block the event loop."""
        key = (expression, *map(_identity, variables.values()))
        known = self._current.get(key) or self._earlier.get(key)
        self._current[key] = known or (self._start(expression, variables), variables)
        result = self._current[key][0]
        if not isinstance(result, Future):
            return result
        if result.done():
            return result.result()
        raise NotReadYet

    def close(self) -> None:
        if self._background:
            self._background.cancel()

    def _start(self, expression: str, variables: dict[str, Any]) -> CelResult | Future[CelResult]:
        # A check has one evaluation in the background at most, so that checks take turns there.
        if self.interrupted:
            raise NotReadYet
        if self._seconds > _SECONDS_PER_RUN:
            self.interrupted = True
            self._run_again()
            raise NotReadYet
        began = monotonic()
        plain = {name: without_managed_fields(v) if _is_object(v) else v for name, v in variables.items()}
        result = CEL.evaluate(expression, plain)
        self._seconds += monotonic() - began
        if isinstance(result, Future):
            self.interrupted = True
            self._background = asyncio.wrap_future(result)
            self._background.add_done_callback(lambda _: self._run_again())
        return result


def _identity(value: object) -> Hashable:
    """Returns a cache key. A Kubernetes object is replaced when it changes, so its id() is enough."""
    if _is_object(value) and not isinstance(value, WhatIf):
        return id(value)
    return repr(value)


def _is_object(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("metadata"), dict)
