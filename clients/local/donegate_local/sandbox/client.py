"""A small client for the sandbox's own API server."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress

from donegate.cluster.api import Api
from donegate.cluster.errors import Conflict, NotFound
from donegate.cluster.watch import WatchEvent, watch
from donegate.core.objects import Obj
from donegate.errors import Unavailable
from donegate.k8s.kinds import Kind

NAMESPACED = {"Pod", "PersistentVolumeClaim", "ConfigMap", "Secret", "Event"}


class SandboxClient:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def answers(self, path: str) -> bool:
        try:
            async with self._api.open("GET", path) as response:
                await response.read()
                return response.status == 200
        except Unavailable:
            return False

    def follow(self, kind: str, field_selector: str | None) -> AsyncIterator[WatchEvent]:
        return watch(self._api, _kind(kind), None, None, field_selector)

    async def get(self, kind: str, namespace: str, name: str) -> Obj | None:
        return await self._api.get(_kind(kind), namespace, name)

    async def create(self, obj: Obj) -> None:
        """Creates the object, unless it exists."""
        path = _kind(obj["kind"], obj["apiVersion"]).path(obj["metadata"].get("namespace"))
        with suppress(Conflict):
            await self._api.request("POST", path, body=obj)

    async def set_status(self, obj: Obj, status: Obj) -> None:
        """Patches the status. A conflict is ignored, because the watch then delivers the newer object."""
        with suppress(Conflict, NotFound):
            await self._api.request(
                "PATCH",
                f"{_path(obj)}/status",
                body={"metadata": {"resourceVersion": obj["metadata"]["resourceVersion"]}, "status": status},
                content_type="application/merge-patch+json",
            )

    async def delete(self, obj: Obj) -> None:
        """Deletes the object by uid, so a newer one with the same name is kept."""
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": obj["metadata"]["uid"]}}
        with suppress(Conflict, NotFound):
            await self._api.request("DELETE", _path(obj), body=options)


def _path(obj: Obj) -> str:
    return _kind(obj["kind"]).path(obj["metadata"].get("namespace"), obj["metadata"]["name"])


def _kind(name: str, api_version: str = "v1") -> Kind:
    # These few built-in kinds have regular plurals, so the start need not wait for discovery.
    plural = re.sub("y$", "ie", re.sub("s$", "se", name.lower())) + "s"
    return Kind(api_version, name, plural, name in NAMESPACED)
