"""Sorts objects into the order in which they are applied, dependencies first."""

from collections.abc import Iterable
from itertools import groupby

from donegate.core.objects import Ref
from donegate.k8s.normalize import is_built_in
from donegate.manifests.place import Placed

_CUSTOM = "*"
_WAVES = (
    "Namespace CustomResourceDefinition",
    # Admission controllers look these up, or apply them to objects that are created later.
    "ResourceQuota LimitRange PriorityClass RuntimeClass StorageClass IngressClass CSIDriver"
    " ServiceAccount Role ClusterRole NetworkPolicy PersistentVolume",
    # A token Secret is deleted unless its ServiceAccount is there; pods learn of Services as they start.
    "ConfigMap Secret PersistentVolumeClaim RoleBinding ClusterRoleBinding Service",
    "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job CronJob Pod",
    _CUSTOM,
    # These make other requests fail until their pods are ready.
    "APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration"
    " ValidatingAdmissionPolicyBinding MutatingAdmissionPolicyBinding",
)
_WAVE_OF = {kind: wave for wave, kinds in enumerate(_WAVES) for kind in kinds.split()}


def waves(placed: Iterable[Placed]) -> list[list[Placed]]:
    """Group objects into waves. Those in one wave can be applied together, and keep their input order."""
    ordered = sorted(placed, key=lambda item: wave_of(item.ref))
    return [list(wave) for _, wave in groupby(ordered, key=lambda item: wave_of(item.ref))]


def wave_of(ref: Ref) -> int:
    # Another group's Service or Role is not Kubernetes' own.
    return _WAVE_OF.get(ref.kind if is_built_in(ref.group) else _CUSTOM, _WAVE_OF[_CUSTOM])
