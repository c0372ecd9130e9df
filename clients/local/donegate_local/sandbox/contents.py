"""Installs the objects that a new sandbox starts with."""

import asyncio

import yaml

from donegate.core.objects import Obj
from donegate_local.sandbox.client import SandboxClient
from donegate_local.sandbox.files import DATA

MONITORING = {
    "ServiceMonitor": "servicemonitors",
    "PodMonitor": "podmonitors",
    "PrometheusRule": "prometheusrules",
    "Prometheus": "prometheuses",
}


def stand_in_crds() -> list[Obj]:
    """Returns the Prometheus Operator's CRDs, without their schemas."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return [
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.monitoring.coreos.com"},
            "spec": {
                "group": "monitoring.coreos.com",
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
            },
        }
        for kind, plural in MONITORING.items()
    ]


async def install(client: SandboxClient, *files: str) -> None:
    """Creates what is missing. What exists stays: the user may have installed the real CRDs since."""
    objects = [obj for name in files for obj in yaml.safe_load_all((DATA / name).read_bytes())]
    await asyncio.gather(*map(client.create, [*stand_in_crds(), *objects]))


async def is_ready(client: SandboxClient) -> bool:
    """Says whether the CRDs are served and the default ServiceAccount exists, which pods need."""
    paths = [
        "/api/v1/namespaces/default/serviceaccounts/default",
        *(f"/apis/monitoring.coreos.com/v1/namespaces/default/{plural}" for plural in MONITORING.values()),
    ]
    for path in paths:
        if not await client.answers(path):
            return False
    return True
