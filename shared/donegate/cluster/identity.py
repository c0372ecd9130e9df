"""Asks the API server to identify the cluster and the user. A URL or a context name proves neither."""

import asyncio
import re
from hashlib import sha256

from donegate.cluster.api import Api
from donegate.cluster.errors import ApiError, Forbidden
from donegate.cluster.kubeconfig import pem
from donegate.core.objects import ClusterIdentity, Obj, Target, dig
from donegate.core.payloads import build
from donegate.k8s.kinds import NAMESPACE, Kind

_CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps", True)
# EKS puts the AWS session in the user's name, and the AWS CLI puts a timestamp in each session name.
_AWS_SESSION = re.compile(r"(?<=botocore-session)-\d+")


async def target_of(api: Api) -> Target:
    cluster, user = await asyncio.gather(cluster_of(api), user_of(api))
    return build(Target, {"cluster": cluster, "user": user, "namespace": api.default_namespace})


async def cluster_of(api: Api) -> ClusterIdentity:
    context = api.context
    # RBAC may let a user read only one of these, so both are recorded.
    system, published = await asyncio.gather(
        _get_if_allowed(api, NAMESPACE, None, "kube-system"),
        # Every namespace has this ConfigMap. Behind a gateway, the kubeconfig has only the gateway's CA.
        _get_if_allowed(api, _CONFIG_MAP, context.namespace, "kube-root-ca.crt"),
    )
    uid = dig(system, "metadata", "uid")
    root_ca = _digest(dig(published, "data", "ca.crt", default="").encode())
    authority = _digest(pem(context.cluster, "certificate-authority"))
    return ClusterIdentity(
        name=context.name, server=context.server, uid=uid, root_ca=root_ca, authority=authority
    )


async def user_of(api: Api) -> str:
    """Return the name that `kubectl auth whoami` shows, or else the user name in the kubeconfig."""
    body = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    try:
        review = await api.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body=body)
    except ApiError:
        review = {}
    name = dig(review, "status", "userInfo", "username") or api.context.user.get("as")
    return _AWS_SESSION.sub("", name or api.context.user_name)


async def _get_if_allowed(api: Api, kind: Kind, namespace: str | None, name: str) -> Obj | None:
    try:
        return await api.get(kind, namespace, name)
    except Forbidden:
        return None


def _digest(certificates: bytes | None) -> str | None:
    return sha256(b"".join(certificates.split())).hexdigest() if certificates else None
