"""Provisions an empty PersistentVolume for each PersistentVolumeClaim of the default StorageClass."""

import asyncio

from donegate.core.objects import Obj, dig
from donegate_local.sandbox.client import SandboxClient
from donegate_local.sandbox.reconcile import Reconciler

PROVISIONER = "donegate.dev/sandbox"
STORAGE_PROVISIONER = "volume.kubernetes.io/storage-provisioner"
PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"


class VolumeProvisioner:
    def __init__(self, client: SandboxClient) -> None:
        self._client = client

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(Reconciler(self._client, "PersistentVolumeClaim", self._provision).run())
            tasks.create_task(Reconciler(self._client, "PersistentVolume", self._reclaim).run())

    async def _provision(self, claim: Obj) -> None:
        is_ours = dig(claim, "metadata", "annotations", STORAGE_PROVISIONER) == PROVISIONER
        if is_ours and not claim["spec"].get("volumeName"):
            await self._client.create(_volume_for(claim))

    async def _reclaim(self, volume: Obj) -> None:
        if (
            dig(volume, "metadata", "annotations", PROVISIONED_BY) == PROVISIONER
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
        "metadata": {"name": f"pvc-{metadata['uid']}", "annotations": {PROVISIONED_BY: PROVISIONER}},
        "spec": {
            "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            **{key: spec[key] for key in ("accessModes", "storageClassName", "volumeMode")},
            "persistentVolumeReclaimPolicy": "Delete",
            "hostPath": {"path": f"/var/lib/donegate-sandbox/{metadata['uid']}"},
        },
    }
