"""What an account may do. The API server answers these questions itself, and stores nothing."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from donegate.cluster.api import Api
from donegate.cluster.errors import ApiError
from donegate.core.objects import Obj, dig

_WRITES = {"create", "update", "patch", "delete", "deletecollection", "impersonate", "escalate", "bind", "*"}
# To create one of these is to ask a question.
_REVIEWS = {"authorization.k8s.io", "authentication.k8s.io"}


class Right(NamedTuple):
    verb: str
    # As kubectl spells it: deployments.apps, or pods/log.
    resource: str
    namespace: str | None


def rights(verbs: str, resources: str, namespace: str | None) -> list[Right]:
    return [Right(verb, resource, namespace) for resource in resources.split() for verb in verbs.split()]


def spelt(found: Iterable[Right]) -> str:
    """`get/list secrets, pods; create jobs.batch`"""
    verbs: dict[str, dict[str, None]] = {}
    for right in found:
        verbs.setdefault(right.resource, {})[right.verb] = None
    resources: dict[str, list[str]] = {}
    for resource, its_verbs in verbs.items():
        resources.setdefault("/".join(its_verbs), []).append(resource)
    return "; ".join(f"{its_verbs} {', '.join(names)}" for its_verbs, names in resources.items())


async def lacking(api: Api, wanted: Sequence[Right]) -> list[Right]:
    allowed = await asyncio.gather(*(_may(api, right) for right in wanted))
    return [right for right, has in zip(wanted, allowed, strict=True) if not has]


async def write_rules(api: Api, namespace: str) -> list[Right]:
    """Every write that RBAC grants in the namespace or cluster-wide. Other authorizers list nothing."""
    status = await _review(api, "SelfSubjectRulesReview", {"namespace": namespace})
    return [
        Right(verb, f"{resource}.{group}".rstrip("."), namespace)
        for rule in status.get("resourceRules") or ()
        for group in rule.get("apiGroups") or ()
        for resource in rule.get("resources") or ()
        for verb in rule["verbs"]
        if verb in _WRITES and not (group in _REVIEWS and verb == "create")
    ]


async def user_of(api: Api) -> str | None:
    """None before Kubernetes 1.28."""
    with suppress(ApiError):
        body = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        answer = await api.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body=body)
        return str(dig(answer, "status", "userInfo", "username"))
    return None


async def _may(api: Api, right: Right) -> bool:
    name, _, subresource = right.resource.partition("/")
    resource, _, group = name.partition(".")
    attributes = right._asdict() | {"resource": resource, "group": group, "subresource": subresource}
    return bool(
        (await _review(api, "SelfSubjectAccessReview", {"resourceAttributes": attributes}))["allowed"]
    )


async def _review(api: Api, kind: str, spec: Obj) -> Obj:
    body = {"apiVersion": "authorization.k8s.io/v1", "kind": kind, "spec": spec}
    return dict(
        (await api.request("POST", f"/apis/authorization.k8s.io/v1/{kind.lower()}s", body=body))["status"]
    )
