"""Checks the references of PersistentVolumeClaims: volume, StorageClass and data source."""

from donegate.checks.scan import Scan
from donegate.core.objects import dig
from donegate.k8s.field_path import FieldPath

STORAGE_CLASS = "StorageClass.storage.k8s.io"


def claim(scan: Scan) -> None:
    # A bound PersistentVolumeClaim no longer needs its StorageClass or data source.
    if scan.root.at("status.phase").text == "Bound":
        return
    scan.require(scan.spec["volumeName"], "PersistentVolume")
    storage_class(scan, scan.spec)
    source = scan.spec["dataSourceRef"] or scan.spec["dataSource"]
    kind = f"{source['kind'].text}.{source['apiGroup'].text}".rstrip(".")
    scan.require(source["name"], kind, source["namespace"].text)


def storage_class(scan: Scan, spec: FieldPath) -> None:
    name = spec["storageClassName"]
    if not name.text or spec["volumeName"] or scan.cluster.get(STORAGE_CLASS, None, name.text):
        return
    # Statically provisioned volumes match by storageClassName, even without such a StorageClass.
    volumes = scan.find("PersistentVolume", None)
    if not any(dig(volume, "spec", "storageClassName") == name.text for volume in volumes):
        scan.require(name, STORAGE_CLASS)
