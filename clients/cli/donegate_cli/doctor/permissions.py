"""Asks the API server what a user may do. These reviews store nothing."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from donegate.cluster.api import Api
from donegate.cluster.errors import ApiError
from donegate.core.objects import Obj, dig

_WRITES = {"create", "update", "patch", "delete", "deletecollection", "impersonate", "escalate", "bind", "*"}
_REVIEWS = {"authorization.k8s.io", "authentication.k8s.io"}


class Permission(NamedTuple):
    verb: str
    # In kubectl's form: deployments.apps, or pods/log.
    resource: str
    namespace: str | None


def permissions(verbs: str, resources: str, namespace: str | None) -> list[Permission]:
    return [Permission(verb, resource, namespace) for resource in resources.split() for verb in verbs.split()]


def format_permissions(found: Iterable[Permission]) -> str:
    """Formats them as `get/list secrets, pods; create jobs.batch`."""
    verbs: dict[str, dict[str, None]] = {}
    for permission in found:
        verbs.setdefault(permission.resource, {})[permission.verb] = None
    resources: dict[str, list[str]] = {}
    for resource, its_verbs in verbs.items():
        resources.setdefault("/".join(its_verbs), []).append(resource)
    return "; ".join(f"{its_verbs} {', '.join(names)}" for its_verbs, names in resources.items())


async def missing_permissions(api: Api, wanted: Sequence[Permission]) -> list[Permission]:
    allowed = await asyncio.gather(*(_may(api, permission) for permission in wanted))
    return [permission for permission, has in zip(wanted, allowed, strict=True) if not has]


async def write_rules(api: Api, namespace: str) -> list[Permission]:
    """Lists every write that RBAC grants in the namespace or cluster-wide. Other authorizers list nothing."""
    status = await _review(api, "SelfSubjectRulesReview", spec={"namespace": namespace})
    return [
        Permission(verb, f"{resource}.{group}".rstrip("."), namespace)
        for rule in status.get("resourceRules") or ()
        for group in rule.get("apiGroups") or ()
        for resource in rule.get("resources") or ()
        for verb in rule["verbs"]
        if _is_write(verb, group, resource)
    ]


def _is_write(verb: str, group: str, resource: str) -> bool:
    """Reviews and port-forward need `create`, but store nothing."""
    stores_nothing = group in _REVIEWS or (group, resource) == ("", "pods/portforward")
    return verb in _WRITES and not (verb == "create" and stores_nothing)


async def user_of(api: Api) -> str | None:
    """Returns the user's name, or None before Kubernetes 1.28."""
    with suppress(ApiError):
        status = await _review(api, "SelfSubjectReview", group="authentication.k8s.io")
        return str(dig(status, "userInfo", "username"))
    return None


async def _may(api: Api, permission: Permission) -> bool:
    name, _, subresource = permission.resource.partition("/")
    resource, _, group = name.partition(".")
    attributes = permission._asdict() | {"resource": resource, "group": group, "subresource": subresource}
    status = await _review(api, "SelfSubjectAccessReview", spec={"resourceAttributes": attributes})
    return bool(status["allowed"])


async def _review(api: Api, kind: str, group: str = "authorization.k8s.io", **fields: Obj) -> Obj:
    body = {"apiVersion": f"{group}/v1", "kind": kind, **fields}
    review = await api.request("POST", f"/apis/{group}/v1/{kind.lower()}s", body=body)
    return dict(review["status"])
