"""A kind of object, and its paths in the API."""

from dataclasses import dataclass
from urllib.parse import quote

from donegate.errors import BadInput


@dataclass(frozen=True)
class Kind:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    has_status: bool = False

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def root(self) -> str:
        return f"/apis/{self.api_version}" if self.group else f"/api/{self.api_version}"

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        """Returns the path of an object or a collection. With no namespace, a collection spans all."""
        if self.namespaced and name is not None and not namespace:
            raise BadInput(f"{self.kind} {name} needs a namespace")
        scope = f"/namespaces/{segment(namespace)}" if self.namespaced and namespace else ""
        collection = f"{self.root}{scope}/{self.plural}"
        return collection if name is None else f"{collection}/{segment(name)}"


def segment(name: str) -> str:
    # The server decodes a path before it routes, so quoting alone would let "a/log" reach a subresource.
    if name in ("", ".", "..") or "/" in name or "%" in name:
        raise BadInput(f"{name!r} cannot be the name of a Kubernetes object")
    return quote(name, safe=":")


CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False, True)
EVENT = Kind("v1", "Event", "events", True)
NAMESPACE = Kind("v1", "Namespace", "namespaces", False, True)
POD = Kind("v1", "Pod", "pods", True, True)
SECRET = Kind("v1", "Secret", "secrets", True)
SERVICE = Kind("v1", "Service", "services", True, True)
