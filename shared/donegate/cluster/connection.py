"""A service's way to its cluster. It starts without one, and acts only on that cluster's goals."""

import asyncio
import time

from donegate.cluster.api import Api
from donegate.cluster.identity import cluster_of, target_of
from donegate.cluster.kubeconfig import resolve_context
from donegate.cluster.reader import Reader
from donegate.core.objects import ClusterIdentity, Target
from donegate.errors import BadInput, Unavailable

# A tunnel or a credential plugin can be switched to another cluster or user while we run.
_RECHECK_SECONDS = 5


class WrongCluster(Unavailable):
    """A replica that is connected to the right one may yet take the goal."""

    code = "wrong_cluster"


def require_same_target(wanted: Target, actual: Target) -> None:
    if not actual.same_as(wanted):
        raise WrongCluster(
            f"this goal belongs to the cluster {wanted}, but the service is connected to {actual}"
        )


class ClusterConnection:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        self._where = kubeconfig, context
        self._api: Api | None = None
        self._reader: Reader | None = None
        self._identity: ClusterIdentity | None = None
        self._target: Target | None = None
        self._target_checked = 0.0
        self._asking = asyncio.Lock()
        # The context is fixed now where it can be, so that switching it later redirects nothing.
        try:
            self._api = Api(resolve_context(*self._where))
        except BadInput:
            return

    @property
    def api(self) -> Api:
        self._api = self._api or Api(resolve_context(*self._where))
        return self._api

    @property
    def reader(self) -> Reader:
        self._reader = self._reader or Reader(self.api)
        return self._reader

    async def identity(self) -> ClusterIdentity:
        async with self._asking:
            self._identity = self._identity or await cluster_of(self.api)
        return self._identity

    async def target(self) -> Target:
        """The cluster and the user, as they were last checked."""
        return self._target or await self._current_target()

    async def require(self, wanted: ClusterIdentity) -> None:
        """For reading, which any user may do."""
        require_same_target(Target(cluster=wanted), Target(cluster=await self.identity()))

    async def require_target(self, wanted: Target) -> None:
        """For writing."""
        require_same_target(wanted, await self._current_target())

    async def close(self) -> None:
        if self._api:
            await self._api.close()

    async def _current_target(self) -> Target:
        async with self._asking:
            if self._target is None or time.monotonic() - self._target_checked > _RECHECK_SECONDS:
                self._target = await target_of(self.api)
                self._target_checked = time.monotonic()
                self._identity = self._target.cluster
        return self._target
