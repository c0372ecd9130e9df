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
from donegate.k8s.reloading import is_restarted_by_a_controller, mounts_read_at_startup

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


def readers_by_config(
    configs: Iterable[Ref], workloads: Iterable[Obj], *, to_restart: bool = False
) -> dict[Ref, list[Ref]]:
    """Map each config to the workloads that read it by env, by subPath, or in a mount that is not reloaded.

    With `to_restart`, leave out the mounts for which a controller restarts the pods.
    """
    wanted = {(config.kind, config.namespace, config.name): config for config in configs if not config.group}
    readers: dict[Ref, list[Ref]] = {}
    for workload in workloads:
        if workload["kind"] not in RESTARTABLE:
            continue
        namespace = workload["metadata"].get("namespace")
        uses = [use for use in references_in(pod_spec(workload)) if use.read_at_startup_by]
        for use in mounts_read_at_startup(workload):
            if not (to_restart and is_restarted_by_a_controller(workload, use)):
                uses.append(use)
        read = ((use.kind, namespace, use.name) for use in uses)
        for key in dict.fromkeys(key for key in read if key in wanted):
            readers.setdefault(wanted[key], []).append(Ref.of(workload))
    return readers
