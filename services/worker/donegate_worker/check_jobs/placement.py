"""Fits a check's pod into its namespace: it gets no traffic, and runs where its volumes are attached."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from donegate.cluster.errors import ApiError
from donegate.core.objects import Obj, dig
from donegate.core.text import listed
from donegate.k8s.fields import is_terminating, pod_spec
from donegate.k8s.references import references_in
from donegate.k8s.selectors import selects
from donegate_worker.apply.writer import Writer

# On each of these Jobs and their pods, so that a NetworkPolicy can select them.
LABEL = "donegate.io/check-job"
# Nothing sets this condition, so the pod is never a ready endpoint, even of a Service that is made later.
_NEVER_READY = {"conditionType": "donegate.io/never-ready"}
_SELECTING = {
    "Service": "v1",
    "PodDisruptionBudget": "policy/v1",
    "Deployment": "apps/v1",
    "StatefulSet": "apps/v1",
    "DaemonSet": "apps/v1",
}


@dataclass
class Placement:
    writer: Writer
    _listed: dict[tuple[str, str], list[Obj]] = field(default_factory=dict)

    async def isolate(self, template: Obj, namespace: str) -> list[str]:
        """Removes the labels by which anything would take the pod for its own. Returns notes."""
        metadata = template["metadata"] = template.get("metadata") or {}
        labels = metadata.get("labels") or {}
        try:
            selecting = await self._selecting_keys(labels, namespace)
        except ApiError:
            selecting = set(labels)
        metadata["labels"] = {k: v for k, v in labels.items() if k not in selecting} | {LABEL: "true"}
        spec = template["spec"]
        spec["readinessGates"] = [_NEVER_READY]
        # With these, DNS would give the pod's address for the workload's.
        spec.pop("hostname", None)
        spec.pop("subdomain", None)
        with suppress(ApiError):
            if selecting and (policies := await self._policies_lost(labels, metadata["labels"], namespace)):
                return [
                    f"The Job's pod lacks the labels {listed(sorted(selecting))}, so NetworkPolicy "
                    f"{listed(policies)} treats it differently. A policy can select it by {LABEL}=true"
                ]
        return []

    async def follow_volumes(self, spec: Obj, namespace: str) -> None:
        """Requires the node of a pod that uses the same claim. A ReadWriteOnce volume is on one node only."""
        if not (claims := _claims(spec)):
            return
        with suppress(ApiError):
            for pod in await self._list("Pod", "v1", namespace):
                is_running = dig(pod, "status", "phase") == "Running" and not is_terminating(pod)
                if is_running and claims & _claims(pod_spec(pod)):
                    node = {"key": "metadata.name", "operator": "In", "values": [pod["spec"]["nodeName"]]}
                    terms = {"nodeSelectorTerms": [{"matchFields": [node]}]}
                    spec["affinity"] = {
                        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}
                    }
                    return

    async def _selecting_keys(self, labels: Obj, namespace: str) -> set[str]:
        keys: set[str] = set()
        for kind, api_version in _SELECTING.items() if labels else ():
            for obj in await self._list(kind, api_version, namespace):
                selector = dig(obj, "spec", "selector", default={})
                selector = {"matchLabels": selector} if kind == "Service" else selector
                if selects(selector, labels):
                    keys |= set(selector.get("matchLabels") or ())
                    keys |= {one["key"] for one in selector.get("matchExpressions") or ()}
        return keys & set(labels)

    async def _policies_lost(self, before: Obj, after: Obj, namespace: str) -> list[str]:
        return [
            policy["metadata"]["name"]
            for policy in await self._list("NetworkPolicy", "networking.k8s.io/v1", namespace)
            if any(selects(one, before) != selects(one, after) for one in _pod_selectors(policy))
        ]

    async def _list(self, kind: str, api_version: str, namespace: str) -> list[Obj]:
        if (kind, namespace) not in self._listed:
            found = await self.writer.list(await self.writer.kind(kind, api_version), namespace)
            self._listed[kind, namespace] = found
        return self._listed[kind, namespace]


def _claims(spec: Obj) -> set[str]:
    return {use.name for use in references_in(spec) if use.kind == "PersistentVolumeClaim"}


def _pod_selectors(policy: Obj) -> Iterator[Obj | None]:
    yield dig(policy, "spec", "podSelector")
    for rule in dig(policy, "spec", "ingress", default=()):
        yield from (peer.get("podSelector") for peer in rule.get("from") or ())
