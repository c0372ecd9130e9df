"""Confirms a logged refusal by the API server with an access review."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from donegate.checks.cluster_view import gather
from donegate.checks.context import CheckContext
from donegate.checks.probes import AccessReviewProbe
from donegate.checks.types.can import identity_of
from donegate.checks.types.requests.routes import settings_of
from donegate.core.objects import NAMESPACE_NAME, Obj
from donegate.criteria.check_types import Subject
from donegate.k8s.fields import namespace_of

# The API server's own format, which clients pass on with their quotes escaped or removed.
_FORBIDDEN = re.compile(
    r"cannot (?P<verb>[a-z]+) resource (?P<resource>[a-z./]+) in API group (?P<group>[a-z0-9.-]*) ?"
    r"(?:in the namespace (?P<namespace>[a-z0-9-]+)|at the cluster scope)"
)
_NAMED = re.compile(r'"([a-z0-9.:-]+)\\*" is forbidden')
# In a script, the namespace is usually a variable.
_API_PATH = re.compile(
    r"/(?:api/v1(?=/namespaces/)|apis/(?P<group>[a-z0-9.-]+)/v\w+)(?:/namespaces/(?P<namespace>[^/\n]{1,80}))?"
    r"/(?P<resource>[a-z]+)(?P<one>/(?P<name>[a-z0-9.-]*))?"
)
_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_MOST_PATHS = 5


class _Request(NamedTuple):
    # It counts as denied if all of these are.
    verbs: tuple[str, ...]
    group: str
    resource: str
    namespace: str | None
    name: str | None


def denied_access(line: str, pod: Obj, context: CheckContext) -> str:
    """Describes the request that the line says was forbidden, if RBAC does deny it to the pod."""
    own, account = namespace_of(pod), pod["spec"].get("serviceAccountName", "default")
    user, groups = identity_of(Subject(kind="ServiceAccount", name=account, namespace=own))

    def is_allowed(request: _Request, verb: str) -> bool:
        resource, _, subresource = request.resource.partition("/")
        where = (subresource or None, request.namespace, request.name)
        return context.ask(AccessReviewProbe(user, groups, verb, request.group, resource, *where))

    for request in islice(_suspects(line, pod, context), _MOST_PATHS):
        if not any(gather(request.verbs, partial(is_allowed, request))):
            what = ".".join(filter(None, (request.resource, request.group)))
            where = f"in {request.namespace}" if request.namespace else "cluster-wide"
            return f"RBAC denies ServiceAccount {account} to {request.verbs[0]} {what} {where}"
    return ""


def _suspects(line: str, pod: Obj, context: CheckContext) -> Iterator[_Request]:
    if found := _FORBIDDEN.search(re.sub(r"[\\\"']", "", line)):
        name = _NAMED.search(line)
        yield _Request(
            (found["verb"],), found["group"], found["resource"], found["namespace"], name and name[1]
        )
    elif re.search(r"(?<![\d.,:])403\b", line):
        # Some clients log only the status. Then the paths in the pod's scripts are the suspects.
        text = line if _API_PATH.search(line) else settings_of(pod, context)
        method = re.search("|".join(_VERBS), line)
        for found in _API_PATH.finditer(text):
            possible = ("get", "patch", "update", "delete") if found["one"] else ("list", "create")
            namespace = found["namespace"]
            if namespace and not re.fullmatch(NAMESPACE_NAME, namespace):
                namespace = namespace_of(pod)
            verbs = (_VERBS[method[0]],) if method else possible
            yield _Request(verbs, found["group"] or "", found["resource"], namespace, found["name"] or None)
