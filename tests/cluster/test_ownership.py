import pytest

from donegate.k8s.ownership import owner_of
from tests.cluster.objects import deployment

TRACKING = "argocd.argoproj.io/tracking-id"
INSTANCE = {"app.kubernetes.io/instance": "shop"}
HELM = {"meta.helm.sh/release-name": "shop"}
FLUX = {"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux"}


@pytest.mark.parametrize(
    ("metadata", "owner"),
    [
        ({"annotations": {TRACKING: "shop:apps/Deployment:a/web"}}, "Argo CD (shop)"),
        ({"annotations": {TRACKING: "shop:apps/Deployment:a/copied-from"}}, "None"),
        ({"labels": INSTANCE}, "None"),
        ({"labels": INSTANCE, "managedFields": [{"manager": "argocd-controller"}]}, "Argo CD (shop)"),
        ({"labels": FLUX}, "Flux (flux/apps)"),
        ({"labels": FLUX, "annotations": {"kustomize.toolkit.fluxcd.io/reconcile": "disabled"}}, "None"),
        ({"labels": {"helm.toolkit.fluxcd.io/name": "shop"}, "annotations": HELM}, "Flux (shop)"),
        ({"annotations": HELM}, "Helm (shop)"),
        ({"labels": {"app.kubernetes.io/managed-by": "Helm"}}, "None"),
    ],
)
def test_owners(metadata, owner):
    workload = deployment("a")
    workload["metadata"] |= metadata
    assert str(owner_of(workload)) == owner
