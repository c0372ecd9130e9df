"""The order in which objects are applied, so that each finds what it needs."""

from collections.abc import Iterable
from itertools import groupby

from donegate.core.objects import Ref
from donegate.k8s.normalize import is_built_in
from donegate.manifests.place import Placed

_CUSTOM = "*"
_WAVES = (
    "Namespace CustomResourceDefinition",
    # What admission looks up, or applies to whatever is created later.
    "ResourceQuota LimitRange PriorityClass RuntimeClass StorageClass IngressClass CSIDriver"
    " ServiceAccount Role ClusterRole NetworkPolicy PersistentVolume",
    # A token Secret is deleted unless its ServiceAccount is there; pods learn of Services as they start.
    "ConfigMap Secret PersistentVolumeClaim RoleBinding ClusterRoleBinding Service",
    "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job CronJob Pod",
    _CUSTOM,
    # These stand in the way of other requests for as long as their pods are not up.
    "APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration"
    " ValidatingAdmissionPolicyBinding MutatingAdmissionPolicyBinding",
)
_WAVE_OF = {kind: wave for wave, kinds in enumerate(_WAVES) for kind in kinds.split()}


def waves(placed: Iterable[Placed]) -> list[list[Placed]]:
    """The objects of one wave may be applied at once. They keep the order of the input."""
    return [list(wave) for _, wave in groupby(sorted(placed, key=_wave), key=_wave)]


def _wave(item: Placed) -> int:
    return wave_of(item.ref)


def wave_of(ref: Ref) -> int:
    # Another group's Service or Role is not Kubernetes' own.
    return _WAVE_OF.get(ref.kind if is_built_in(ref.group) else _CUSTOM, _WAVE_OF[_CUSTOM])
