"""Fetches and caches the OpenAPI schemas of kinds."""

from typing import Any

from donegate.cluster.api import Api
from donegate.cluster.errors import NotFound
from donegate.core.objects import Obj, dig
from donegate.k8s.kinds import Kind


class Schemas:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._documents: dict[str, tuple[str, Obj]] = {}

    async def of(self, kind: Kind) -> Obj:
        definitions = await self._definitions(kind)
        wanted = {"group": kind.group, "version": kind.api_version.rpartition("/")[2], "kind": kind.kind}
        for definition in definitions.values():
            if wanted in definition.get("x-kubernetes-group-version-kind", []):
                schema: Obj = _inline(definition, definitions, ())
                return schema
        raise NotFound(f"The cluster publishes no schema for {kind.kind}")

    async def _definitions(self, kind: Kind) -> Obj:
        # The index gives each document's hash, so a changed CRD is never served from the cache.
        index = await self._api.request("GET", "/openapi/v3")
        version = dig(index, "paths", kind.root.lstrip("/"), "serverRelativeURL")
        if not version:
            return {}
        if self._documents.get(kind.root, ("",))[0] != version:
            document = await self._api.request("GET", f"/openapi/v3{kind.root}")
            self._documents[kind.root] = version, dig(document, "components", "schemas", default={})
        return self._documents[kind.root][1]


def _inline(node: Any, definitions: Obj, trail: tuple[str, ...]) -> Any:
    if not isinstance(node, dict):
        return node
    wrapped = node.get("allOf")
    reference = (wrapped[0] if isinstance(wrapped, list) and len(wrapped) == 1 else node).get("$ref")
    if not isinstance(reference, str):
        return {key: _inline(value, definitions, trail) for key, value in node.items()}
    name = reference.rpartition("/")[2]
    target = {"type": "object"} if name in trail else _inline(definitions[name], definitions, (*trail, name))
    return target | {key: value for key, value in node.items() if key not in ("allOf", "$ref")}
