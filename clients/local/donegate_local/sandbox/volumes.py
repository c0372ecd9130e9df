"""Provisions an empty PersistentVolume for each PersistentVolumeClaim of the default StorageClass."""

from donegate.core.objects import Obj, dig
from donegate_local.sandbox.client import SandboxClient

PROVISIONER = "donegate.dev/sandbox"
STORAGE_PROVISIONER = "volume.kubernetes.io/storage-provisioner"
PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"


async def provision(client: SandboxClient, claim: Obj) -> None:
    is_ours = dig(claim, "metadata", "annotations", STORAGE_PROVISIONER) == PROVISIONER
    if is_ours and not claim["spec"].get("volumeName"):
        await client.create(_volume_for(claim))


async def reclaim(client: SandboxClient, volume: Obj) -> None:
    if (
        dig(volume, "metadata", "annotations", PROVISIONED_BY) == PROVISIONER
        and dig(volume, "status", "phase") == "Released"
        and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
        and "deletionTimestamp" not in volume["metadata"]
    ):
        await client.delete(volume)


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
