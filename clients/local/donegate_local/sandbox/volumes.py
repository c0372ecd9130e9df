"""Provisions a volume for each claim of the default StorageClass. The volumes hold nothing."""

import asyncio

from donegate.core.objects import Obj, dig
from donegate_local.sandbox.client import SandboxClient
from donegate_local.sandbox.reconcile import Reconciler

PROVISIONER = "donegate.dev/sandbox"
WANTED_FROM = "volume.kubernetes.io/storage-provisioner"
MADE_BY = "pv.kubernetes.io/provisioned-by"


class Volumes:
    def __init__(self, client: SandboxClient) -> None:
        self._client = client

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(Reconciler(self._client, "PersistentVolumeClaim", self._provision).run())
            tasks.create_task(Reconciler(self._client, "PersistentVolume", self._reclaim).run())

    async def _provision(self, claim: Obj) -> None:
        if dig(claim, "metadata", "annotations", WANTED_FROM) == PROVISIONER and not claim["spec"].get(
            "volumeName"
        ):
            await self._client.create(_volume_for(claim))

    async def _reclaim(self, volume: Obj) -> None:
        if (
            dig(volume, "metadata", "annotations", MADE_BY) == PROVISIONER
            and dig(volume, "status", "phase") == "Released"
            and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
            and "deletionTimestamp" not in volume["metadata"]
        ):
            await self._client.delete(volume)


def _volume_for(claim: Obj) -> Obj:
    metadata, spec = claim["metadata"], claim["spec"]
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": f"pvc-{metadata['uid']}", "annotations": {MADE_BY: PROVISIONER}},
        "spec": {
            "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            **{key: spec[key] for key in ("accessModes", "storageClassName", "volumeMode")},
            "persistentVolumeReclaimPolicy": "Delete",
            "hostPath": {"path": f"/var/lib/donegate-sandbox/{metadata['uid']}"},
        },
    }
