"""Tells which mounted ConfigMaps and Secrets a workload needs a restart for.

The kubelet updates mounted files, but most programs read them only when they start.
"""

import re
from collections.abc import Iterator

from donegate.core.objects import Obj, dig
from donegate.k8s.fields import pod_spec
from donegate.k8s.references import Reference, mounted_in

# "true", or a comma-separated list of the ConfigMaps and Secrets that the program reloads by itself.
RELOADS = "donegate.io/reloads"
_RELOADER = "reloader.stakater.com"
# As in configmap-reload and prometheus-config-reloader, but not in preload.
_RELOADER_NAME = re.compile(r"(?<!p)reload")


def mounts_read_at_startup(workload: Obj) -> Iterator[Reference]:
    """Yields the mounted ConfigMaps and Secrets that the workload is not known to reload."""
    spec, declared = pod_spec(workload), _listed(workload, RELOADS)
    native = (one for one in spec.get("initContainers") or () if one.get("restartPolicy") == "Always")
    containers = (*native, *(spec.get("containers") or ()))
    # A container that runs alone is the program itself, whatever its name.
    sidecars = {one.get("name") for one in containers if len(containers) > 1 and _is_reloader(one)}
    mounts = list(mounted_in(spec))
    watched = {(use.kind, use.name) for use in mounts if use.read_at_startup_by in sidecars}
    for use in mounts:
        if (use.kind, use.name) not in watched and not declared & {"true", use.name}:
            yield use


def is_restarted_by_a_controller(workload: Obj, use: Reference) -> bool:
    """Returns whether an annotation asks Stakater Reloader to roll the pods when this source changes."""
    of_kind = f"{use.kind.lower()}.{_RELOADER}"
    automatic = _listed(workload, f"{_RELOADER}/auto") | _listed(workload, f"{of_kind}/auto")
    return "true" in automatic or use.name in _listed(workload, f"{of_kind}/reload")


def _is_reloader(container: Obj) -> bool:
    program = str(container.get("image", "")).rpartition("/")[2].partition(":")[0]
    return bool(_RELOADER_NAME.search(f"{program} {container.get('name')}"))


def _listed(workload: Obj, annotation: str) -> set[str]:
    holders = (workload, dig(workload, "spec", "template"))
    values = (dig(holder, "metadata", "annotations", annotation, default="") for holder in holders)
    return {item.strip() for value in values for item in str(value).split(",")}
