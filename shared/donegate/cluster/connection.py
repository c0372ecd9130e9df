"""Connects a service to its cluster, and rejects goals that belong to another cluster."""

import asyncio
import time
from contextlib import suppress
from functools import cached_property

from donegate.cluster.api import Api
from donegate.cluster.identity import cluster_of, target_of
from donegate.cluster.kubeconfig import resolve_context
from donegate.cluster.reader import Reader
from donegate.core.objects import ClusterIdentity, Target
from donegate.errors import BadInput, Unavailable

# A tunnel or a credential plugin can be switched to another cluster or user while we run.
_RECHECK_SECONDS = 5


class WrongCluster(Unavailable):
    """The goal belongs to another cluster. A replica that is connected to it can still take the goal."""

    code = "wrong_cluster"


def require_same_target(wanted: Target, actual: Target) -> None:
    if not actual.same_as(wanted):
        raise WrongCluster(
            f"this goal belongs to the cluster {wanted}, but the service is connected to {actual}"
        )


class ClusterConnection:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        self._kubeconfig_and_context = kubeconfig, context
        self._api: Api | None = None
        self._identity: ClusterIdentity | None = None
        self._target: Target | None = None
        self._target_checked = 0.0
        self._lock = asyncio.Lock()
        # Resolved now if there is one, so that a later `kubectl config use-context` has no effect.
        with suppress(BadInput):
            self._api = Api(resolve_context(kubeconfig, context))

    @property
    def api(self) -> Api:
        self._api = self._api or Api(resolve_context(*self._kubeconfig_and_context))
        return self._api

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.api)

    async def identity(self) -> ClusterIdentity:
        async with self._lock:
            self._identity = self._identity or await cluster_of(self.api)
        return self._identity

    async def target(self) -> Target:
        """Return the cluster and the user from the last check."""
        return self._target or await self._current_target()

    async def require(self, wanted: ClusterIdentity) -> None:
        """Raise WrongCluster unless this is the wanted cluster. Enough for reads."""
        require_same_target(Target(cluster=wanted), Target(cluster=await self.identity()))

    async def require_target(self, wanted: Target) -> None:
        """Raise WrongCluster unless both the cluster and the user match. Needed for writes."""
        require_same_target(wanted, await self._current_target())

    async def close(self) -> None:
        if self._api:
            await self._api.close()

    async def _current_target(self) -> Target:
        async with self._lock:
            if self._target is None or time.monotonic() - self._target_checked > _RECHECK_SECONDS:
                self._target = await target_of(self.api)
                self._target_checked = time.monotonic()
                self._identity = self._target.cluster
        return self._target
