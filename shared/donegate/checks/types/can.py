"""`can`: RBAC allows or denies a request."""

from dataclasses import replace
from itertools import product
from typing import Any

from donegate.checks.check_type import CelCompiler, CheckType
from donegate.checks.cluster_view import gather
from donegate.checks.context import CheckContext
from donegate.checks.probes import AccessReviewProbe
from donegate.checks.results import CheckResult, all_of, broken
from donegate.checks.selection import missing
from donegate.criteria.check_types import Can, Subject

_ACCOUNT = "system:serviceaccount:"
_KINDS = {"serviceaccount": "ServiceAccount", "sa": "ServiceAccount", "user": "User", "group": "Group"}
# RBAC has these resources, but discovery does not list them.
_VIRTUAL = ("users", "groups", "userextras", "uids", "signers")


def can(check: Can, context: CheckContext) -> CheckResult:
    pairs = product(check.verb.split(","), check.resource.split(","))
    singles = [check.model_copy(update={"verb": v.strip(), "resource": r.strip()}) for v, r in pairs]
    results = gather(singles, lambda single: _one(single, context))
    summary = f"all {len(singles)} requests are {'allowed' if check.allowed else 'denied'}"
    return results[0] if len(singles) == 1 else all_of(results, summary)


def _one(check: Can, context: CheckContext) -> CheckResult:
    subject = _subject(check)
    user, groups = identity_of(subject)
    who = f"{subject.kind} {'/'.join(filter(None, (subject.namespace, subject.name)))}"
    is_account = subject.kind == "ServiceAccount"
    # A misspelt ServiceAccount is denied everything, which must not pass.
    if is_account and not context.get("ServiceAccount", subject.namespace, subject.name, "v1"):
        return missing(who)
    name, _, subpath = check.resource.partition("/")
    group, resource, namespaced = _resource(name, context)
    namespace = check.namespace if namespaced and not check.all_namespaces else None
    probe = AccessReviewProbe(
        user, groups, check.verb, group, resource, subpath or None, namespace, check.name
    )
    allowed = context.ask(probe)
    parts = (check.verb, check.resource, check.name, namespace and f"in {namespace}")
    request = " ".join(filter(None, parts))
    reason = f"{who} {'can' if allowed else 'cannot'} {request}"
    if allowed == check.allowed:
        return CheckResult("ok", reason)
    wanted, found = ("denied", "allowed") if allowed else ("allowed", "denied")
    return replace(broken("can/access", who, request, wanted, found, may_be_applied_soon=True), reason=reason)


def _subject(check: Can) -> Subject:
    subject = _parse_subject(check.subject) if isinstance(check.subject, str) else check.subject
    namespace = (subject.namespace or check.namespace) if subject.kind == "ServiceAccount" else None
    return subject.model_copy(update={"namespace": namespace})


def _parse_subject(text: str) -> Subject:
    if text.startswith(_ACCOUNT) and text != _ACCOUNT:
        text = "sa/" + text.removeprefix(_ACCOUNT).replace(":", "/")
    prefix, _, rest = text.partition("/")
    kind: Any = _KINDS.get(prefix.lower()) if rest else None
    if kind == "ServiceAccount":
        namespace, _, name = rest.rpartition("/")
        return Subject.model_construct(kind=kind, name=name, namespace=namespace or None)
    return Subject(kind=kind, name=rest) if kind else Subject(kind="User", name=text)


def identity_of(subject: Subject) -> tuple[str | None, tuple[str, ...]]:
    """Returns the user name and the groups that authentication would add. Bindings to those count too."""
    if subject.kind == "ServiceAccount":
        groups = ("system:serviceaccounts", f"system:serviceaccounts:{subject.namespace}")
        return f"{_ACCOUNT}{subject.namespace}:{subject.name}", (*groups, "system:authenticated")
    anonymous = subject.name in ("system:anonymous", "system:unauthenticated")
    everyone = "system:unauthenticated" if anonymous else "system:authenticated"
    return (subject.name, (everyone,)) if subject.kind == "User" else (None, (subject.name, everyone))


def _resource(name: str, context: CheckContext) -> tuple[str, str, bool]:
    plural, _, group = name.partition(".")
    if plural == "*":
        return group or "*", "*", True
    if plural in _VIRTUAL:
        return group, plural, False
    # A misspelt resource is denied to everyone. NoSuchKind makes the result unknown instead.
    kind = context.kind(name)
    return kind.group, kind.plural, kind.namespaced


def _validate(check: Can, cel: CelCompiler) -> dict[str, str]:
    return {} if check.verb == check.verb.lower() else {"verb": "RBAC verbs are lower case, such as get"}


CHECK = CheckType(can, _validate)
