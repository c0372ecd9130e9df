"""Describes how the API server normalizes an object: defaults, omitted values and merge keys."""

from collections.abc import Iterable
from decimal import ROUND_UP, Decimal
from typing import Any

from donegate.core.objects import MASK, Obj
from donegate.core.text import word_set
from donegate.k8s.quantity import quantity

Path = tuple[str, ...]


# For these fields, false or 0 is the same as unset. For others, such as runAsUser, it is not.
_PLAIN_ZEROS = word_set("""
    hostNetwork hostPID hostIPC readOnly stdin stdinOnce tty paused publishNotReadyAddresses unschedulable
    initialDelaySeconds minReadySeconds hostPort nodePort healthCheckNodePort globalDefault value start
    preserveUnknownFields deprecated nullable uniqueItems exclusiveMinimum exclusiveMaximum
    x-kubernetes-int-or-string x-kubernetes-embedded-resource insecureSkipTLSVerify priority
""")
# The server fills these in when they are empty.
_DEFAULTED = word_set("""
    clusterIP nodePort healthCheckNodePort targetPort protocol type imagePullPolicy restartPolicy dnsPolicy
    schedulerName sessionAffinity timeoutSeconds periodSeconds successThreshold failureThreshold apiGroup
    caBundle scheme volumeName nodeName terminationMessagePath terminationMessagePolicy externalTrafficPolicy
    podManagementPolicy concurrencyPolicy
""")
_STRING_MAPS = word_set("data binaryData labels annotations matchLabels nodeSelector selector parameters")
_SELECTORS = word_set("selector podSelector namespaceSelector labelSelector objectSelector")
# For these fields, an empty mapping is not the same as unset.
_PRESENT_WHEN_EMPTY = word_set("emptyDir podSelector namespaceSelector labelSelector")
_QUANTITY_MAPS = word_set(
    "limits requests hard used capacity overhead podFixed max min default defaultRequest"
)
_QUANTITIES = word_set("sizeLimit averageValue divisor")
_INT_OR_STRING = word_set("port targetPort maxSurge maxUnavailable minAvailable")
_KEYED_BY_NAME = word_set("""
    containers initContainers ephemeralContainers env volumes imagePullSecrets secrets webhooks
    containerStatuses initContainerStatuses
""")
_MERGE_KEYS: dict[str, tuple[Path, ...]] = {
    **dict.fromkeys(_KEYED_BY_NAME, (("name",),)),
    "volumeMounts": (("mountPath",),),
    "volumeDevices": (("devicePath",),),
    "conditions": (("type",),),
    "hostAliases": (("ip",),),
    "ports": (("containerPort", "protocol"), ("port", "protocol"), ("name",)),
}
# In a policy, an extra field changes who is allowed.
_POLICY_FIELDS = {
    "NetworkPolicy": word_set("from to ports port endPort podSelector namespaceSelector ipBlock except"),
    "Role": word_set("resourceNames"),
    "ClusterRole": word_set("resourceNames"),
}


def is_built_in(group: str) -> bool:
    """Returns whether the API group uses Go types, which drop empty values. Custom resources do not."""
    custom = ("gateway.networking.k8s.io", "snapshot.storage.k8s.io", "autoscaling.k8s.io")
    return "." not in group or (group.endswith(".k8s.io") and group not in custom)


def as_stored(kind: str, fields: Obj) -> Obj:
    stored = {key: value for key, value in fields.items() if key != "apiVersion"}
    metadata = stored.get("metadata")
    if isinstance(metadata, dict) and metadata.get("creationTimestamp", "") is None:
        stored["metadata"] = {key: value for key, value in metadata.items() if key != "creationTimestamp"}
    if kind == "Secret":
        given = [stored.pop(name) for name in ("data", "stringData") if isinstance(stored.get(name), dict)]
        # Findings quote the wanted value, so it is masked here.
        keys = {key: MASK if value else value for data in given for key, value in data.items()}
        return stored | {"data": keys} if keys else stored
    return stored


def is_omitted(path: Path, wanted: Any) -> bool:
    """Returns whether the server omits a field that has this value."""
    if isinstance(wanted, dict):
        nothing_inside = all(
            value is None or is_omitted((*path, key), value) for key, value in wanted.items()
        )
        return nothing_inside and path[-1] not in _PRESENT_WHEN_EMPTY
    if wanted == "":
        return path[-1] != "storageClassName" and not (len(path) > 1 and path[-2] in _STRING_MAPS)
    return wanted == [] or (wanted == 0 and (path[-1] in _PLAIN_ZEROS or path[0] == "status"))


def is_equivalent(path: Path, wanted: Any, live: Any, built_in: bool) -> bool:
    name, parent = path[-1], path[-2] if len(path) > 1 else ""
    if parent in _STRING_MAPS:
        return False
    if built_in and name in _DEFAULTED and wanted in ("", 0):
        return True
    if name in _INT_OR_STRING:
        return str(wanted) == str(live)
    if parent in _QUANTITY_MAPS or name in _QUANTITIES or (parent, name) == ("target", "value"):
        given, stored = quantity(wanted), quantity(live)
        return given is not None and stored in (given, _rounded(given))
    return False


def _rounded(amount: Decimal) -> Decimal:
    return (amount * 1000).to_integral_value(ROUND_UP) / 1000


def merge_keys(kind: str, path: Path, wanted: list[Any]) -> Path | None:
    """Returns the keys that identify the list's items. Others may add items, such as sidecars."""
    if kind != "NetworkPolicy" and all(isinstance(item, dict) for item in wanted):
        for keys in _MERGE_KEYS.get(path[-1], ()):
            if all(keys[0] in item for item in wanted):
                return keys
    return None


def identity(item: Obj, keys: Path) -> Path:
    return tuple(str(item.get(key) or ("TCP" if key == "protocol" else "")) for key in keys)


def is_added_to(path: Path) -> bool:
    return path[-1] in ("finalizers", "ownerReferences") or path == ("spec", "tolerations")


def is_filled_in(kind: str, path: Path) -> bool:
    """Returns whether the cluster adds items to this list when it is empty."""
    return (
        is_added_to(path)
        or (kind, *path) in (("ClusterRole", "rules"), ("NetworkPolicy", "spec", "policyTypes"))
        or (kind == "ServiceAccount" and len(path) == 1)
        or (kind == "Pod" and path[-1] in _MERGE_KEYS)
    )


def must_not_be_extra(kind: str, path: Path, live: Obj) -> Iterable[str]:
    """Returns the live keys that the manifest must also have. An extra label changes a selector."""
    is_selector = path and path[-1] in _SELECTORS
    if (is_selector or (path and path[-1] == "matchLabels")) and kind != "Job":
        return [key for key, value in live.items() if value not in ({}, [], None)]
    if any(step.startswith("[") for step in path):
        return [key for key in live if key in _POLICY_FIELDS.get(kind, ())]
    return ()
