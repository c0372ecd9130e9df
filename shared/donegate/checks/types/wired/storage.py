"""Where a claim's volume is to come from."""

from donegate.checks.inspection import Inspection
from donegate.core.objects import dig
from donegate.k8s.field_path import FieldPath

STORAGE_CLASS = "StorageClass.storage.k8s.io"


def claim(look: Inspection) -> None:
    # Once bound, a claim no longer needs its class or its source.
    if look.root.at("status.phase").text == "Bound":
        return
    look.need(look.spec["volumeName"], "PersistentVolume")
    storage_class(look, look.spec)
    source = look.spec["dataSourceRef"] or look.spec["dataSource"]
    kind = f"{source['kind'].text}.{source['apiGroup'].text}".rstrip(".")
    look.need(source["name"], kind, source["namespace"].text)


def storage_class(look: Inspection, spec: FieldPath) -> None:
    name = spec["storageClassName"]
    if not name.text or spec["volumeName"] or look.world.get(STORAGE_CLASS, None, name.text):
        return
    # Volumes made by hand match claims by a class name that needs no StorageClass.
    volumes = look.find("PersistentVolume", None)
    if not any(dig(volume, "spec", "storageClassName") == name.text for volume in volumes):
        look.need(name, STORAGE_CLASS)
