"""Finds the workloads that read a ConfigMap or Secret only when their pods start."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from typing import Protocol

from donegate.cluster.errors import Forbidden
from donegate.core.objects import Obj, Ref
from donegate.k8s.fields import pod_spec
from donegate.k8s.kinds import Kind
from donegate.k8s.references import references_in

# The kinds that replace their pods when the template changes. A Job's next pod reads the new values anyway.
RESTARTABLE = ("Deployment", "StatefulSet", "DaemonSet")


class Lister(Protocol):
    async def kind(self, name: str, api_version: str | None = None) -> Kind: ...

    async def list(self, kind: Kind, namespace: str | None) -> Sequence[Obj]: ...


async def list_workloads(configs: Iterable[Ref], cluster: Lister) -> list[Obj]:
    found: list[Obj] = []
    for namespace, name in product({config.namespace for config in configs}, RESTARTABLE):
        with suppress(Forbidden):
            found += await cluster.list(await cluster.kind(name, "apps/v1"), namespace)
    return found


def readers_by_config(configs: Iterable[Ref], workloads: Iterable[Obj]) -> dict[Ref, list[Ref]]:
    """Map each config to the workloads that read it by env or subPath. Other mounts update by themselves."""
    wanted = {(config.kind, config.namespace, config.name): config for config in configs if not config.group}
    readers: dict[Ref, list[Ref]] = {}
    for workload in workloads:
        if workload["kind"] not in RESTARTABLE:
            continue
        namespace = workload["metadata"].get("namespace")
        read = (
            (use.kind, namespace, use.name)
            for use in references_in(pod_spec(workload))
            if use.read_at_startup_by
        )
        for key in dict.fromkeys(key for key in read if key in wanted):
            readers.setdefault(wanted[key], []).append(Ref.of(workload))
    return readers
