"""Finds the PersistentVolumeClaims that go with a deletion, or with a StatefulSet's scale-down."""

from collections.abc import Iterable
from contextlib import suppress

from donegate.cluster.errors import Forbidden, UnknownKind
from donegate.core.concurrency import gather_limited
from donegate.core.objects import Obj, Ref, dig
from donegate.goal.scope import Change
from donegate_worker.apply.writer import Writer


def scaled_away_claims(before: Obj | None, after: Obj | None) -> tuple[Ref, ...]:
    """Returns the PersistentVolumeClaims that a StatefulSet deletes when it is scaled down."""
    if (
        not (before and after)
        or dig(after, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") != "Delete"
    ):
        return ()
    owner, kept = Ref.of(before), _ordinals(after)
    return tuple(
        Ref(
            api_version="v1",
            kind="PersistentVolumeClaim",
            namespace=owner.namespace,
            name=f"{template['metadata']['name']}-{owner.name}-{ordinal}",
        )
        for template in dig(before, "spec", "volumeClaimTemplates", default=())
        for ordinal in _ordinals(before)
        if ordinal not in kept
    )


def _ordinals(stateful_set: Obj) -> range:
    start = dig(stateful_set, "spec", "ordinals", "start", default=0)
    return range(start, start + dig(stateful_set, "spec", "replicas", default=1))


async def lost_claims(writer: Writer, changes: Iterable[Change]) -> dict[Ref, list[Ref]]:
    """Maps each deleted object to the PersistentVolumeClaims that it owns, at any depth."""
    deleted = [one for one in changes if (one.verb == "delete" and not one.disposable) or one.recreates]
    if not deleted:
        return {}
    by_key = {one.ref.key: one.ref for one in deleted}
    owners = _Owners(writer)
    lost: dict[Ref, list[Ref]] = {}
    for claim in await _claims_near(writer, by_key.values()):
        ref = Ref.of(claim)
        holders = [ref.key, f"/Namespace//{ref.namespace}", *await owners.keys_above(claim)]
        if holder := next((by_key[key] for key in holders if key in by_key), None):
            lost.setdefault(holder, []).append(ref)
    return lost


async def _claims_near(writer: Writer, refs: Iterable[Ref]) -> list[Obj]:
    kind = await writer.kind("PersistentVolumeClaim", "v1")
    namespaces = {ref.name if ref.kind == "Namespace" else ref.namespace for ref in refs}

    async def listed(namespace: str | None) -> list[Obj]:
        with suppress(Forbidden):
            return await writer.list(kind, namespace)
        return []

    return list(
        {
            claim["metadata"]["uid"]: claim
            for found in await gather_limited(listed, namespaces)
            for claim in found
        }.values()
    )


class _Owners:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._above: dict[str, list[str]] = {}

    async def keys_above(self, obj: Obj) -> list[str]:
        """The keys of its owners, of theirs, and of their CRDs."""
        keys = []
        for owner in dig(obj, "metadata", "ownerReferences", default=()):
            # A pod's own volume is ephemeral.
            if (owner["apiVersion"], owner["kind"]) == ("v1", "Pod"):
                continue
            if owner["uid"] not in self._above:
                self._above[owner["uid"]] = []
                with suppress(UnknownKind):
                    self._above[owner["uid"]] = await self._from(owner, obj["metadata"].get("namespace"))
            keys += self._above[owner["uid"]]
        return keys

    async def _from(self, owner: Obj, namespace: str | None) -> list[str]:
        kind = await self._writer.kind(owner["kind"], owner["apiVersion"])
        namespace = namespace if kind.namespaced else None
        ref = Ref(api_version=kind.api_version, kind=kind.kind, namespace=namespace, name=owner["name"])
        keys = [ref.key, f"apiextensions.k8s.io/CustomResourceDefinition//{kind.plural}.{kind.group}"]
        with suppress(Forbidden):
            if live := await self._writer.get(kind, namespace, ref.name):
                keys += await self.keys_above(live)
        return keys
