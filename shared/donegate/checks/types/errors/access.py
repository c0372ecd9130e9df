"""Confirms a logged refusal by the API server with an access review."""

import re

from donegate.checks.context import CheckContext
from donegate.checks.probes import AccessReviewProbe
from donegate.core.objects import Obj

# The API server's own format, which clients pass on with their quotes escaped or removed.
_FORBIDDEN = re.compile(
    r"cannot (?P<verb>[a-z]+) resource (?P<resource>[a-z./]+) in API group (?P<group>[a-z0-9.-]*) ?"
    r"(?:in the namespace (?P<namespace>[a-z0-9-]+)|at the cluster scope)"
)
_NAMED = re.compile(r'"([a-z0-9.:-]+)\\*" is forbidden')
# Some clients log only the status and the path.
_PATH = re.compile(
    r"/(?:api/v1|apis/(?P<group>[a-z0-9.-]+)/v\w+)(?:/namespaces/(?P<namespace>[a-z0-9-]+))?"
    r"/(?P<resource>[a-z]+)(?:/(?P<name>[a-z0-9.-]+))?"
)
_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}


def denied_access(line: str, pod: Obj, context: CheckContext) -> str:
    """Describes the request that the line says was forbidden, if RBAC does deny it to the pod."""
    if found := _FORBIDDEN.search(re.sub(r"[\\\"']", "", line)):
        verb, name = found["verb"], (named := _NAMED.search(line)) and named[1]
    elif re.search(r"\b403\b", line) and (found := _PATH.search(line)):
        if not (found["group"] or found["namespace"]):
            return ""
        name, method = found["name"], re.search("|".join(_VERBS), line)
        verb = _VERBS[method[0]] if method else "get" if name else "list"
    else:
        return ""
    own, account = pod["metadata"]["namespace"], pod["spec"].get("serviceAccountName", "default")
    user = f"system:serviceaccount:{own}:{account}"
    groups = ("system:serviceaccounts", f"system:serviceaccounts:{own}", "system:authenticated")
    resource, _, subresource = found["resource"].partition("/")
    group, namespace = found["group"] or "", found["namespace"]
    probe = AccessReviewProbe(user, groups, verb, group, resource, subresource or None, namespace, name)
    if context.ask(probe):
        return ""
    what = ".".join(filter(None, (found["resource"], group)))
    where = f"in {namespace}" if namespace else "cluster-wide"
    return f"RBAC denies ServiceAccount {account} to {verb} {what} {where}"
