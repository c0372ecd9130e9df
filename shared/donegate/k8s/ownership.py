"""Finds the deployment tool that manages an object, and so would revert a change to it."""

from typing import Literal

from donegate.core.objects import Data, Obj, Ref, dig

_ARGO_MANAGERS = {"argocd-controller", "argocd-application-controller"}


class Owner(Data):
    tool: Literal["Argo CD", "Flux", "Helm"]
    name: str

    def __str__(self) -> str:
        return f"{self.tool} ({self.name})"


def owner_of(obj: Obj) -> Owner | None:
    """Returns the managing tool. Argo CD and Flux take priority, because they also deploy Helm charts."""
    labels, annotations = (dig(obj, "metadata", part, default={}) for part in ("labels", "annotations"))
    if application := _argo_application(obj, labels, annotations):
        return Owner(tool="Argo CD", name=application)
    if source := _flux_source(labels, annotations):
        return Owner(tool="Flux", name=source)
    # The managed-by label alone is also on whatever `helm template` printed.
    if release := annotations.get("meta.helm.sh/release-name"):
        return Owner(tool="Helm", name=release)
    return None


def _argo_application(obj: Obj, labels: dict[str, str], annotations: dict[str, str]) -> str | None:
    if tracking := annotations.get("argocd.argoproj.io/tracking-id"):
        # app:group/kind:namespace/name. Argo CD ignores an id that was copied from another object.
        application, _, target = tracking.partition(":")
        kind, _, address = target.partition(":")
        namespace, _, name = address.partition("/")
        ref = Ref.of(obj)
        is_self = (kind, name) == (f"{ref.group}/{ref.kind}", ref.name) and ref.namespace in (None, namespace)
        return application if is_self else None
    managers = {entry.get("manager") for entry in dig(obj, "metadata", "managedFields", default=[])}
    # Nearly every chart sets the instance label, so it counts only where Argo CD has written the object.
    by_label = labels.get("app.kubernetes.io/instance") if managers & _ARGO_MANAGERS else None
    return labels.get("argocd.argoproj.io/instance") or by_label


def _flux_source(labels: dict[str, str], annotations: dict[str, str]) -> str | None:
    marks = {key: str(value).lower() for key, value in (labels | annotations).items()}
    reconciled = marks.get("kustomize.toolkit.fluxcd.io/reconcile") != "disabled"
    overwritten = marks.get("kustomize.toolkit.fluxcd.io/ssa") not in ("ignore", "ifnotpresent")
    for controller, active in (("helm", True), ("kustomize", reconciled and overwritten)):
        if active and (name := labels.get(f"{controller}.toolkit.fluxcd.io/name")):
            namespace = labels.get(f"{controller}.toolkit.fluxcd.io/namespace")
            return f"{namespace}/{name}" if namespace else name
    return None
