"""`can`: RBAC allows or denies a request."""

from itertools import product

from donegate.checks.cluster_view import CheckResult, NoSuchKind, Unreadable, each
from donegate.checks.context import CheckContext
from donegate.checks.probes import AccessReviewProbe, KindProbe
from donegate.checks.results import all_of
from donegate.checks.selection import missing
from donegate.criteria.check_types import Can, Subject
from donegate.criteria.outcomes import Finding

_ACCOUNT = "system:serviceaccount:"
_KINDS = {"serviceaccount": "ServiceAccount", "sa": "ServiceAccount", "user": "User", "group": "Group"}
# RBAC knows these, though discovery does not.
_VIRTUAL = ("users", "groups", "userextras", "uids", "signers")


def can(check: Can, scene: CheckContext) -> CheckResult:
    pairs = product(check.verb.split(","), check.resource.split(","))
    singles = [
        check.model_copy(update={"verb": verb.strip(), "resource": name.strip()}) for verb, name in pairs
    ]
    judgements = each(singles, lambda single: _one(single, scene))
    summary = f"all {len(singles)} requests are {'allowed' if check.allowed else 'denied'}"
    return judgements[0] if len(singles) == 1 else all_of(judgements, summary)


def _one(check: Can, scene: CheckContext) -> CheckResult:
    subject = _subject(check)
    user, groups = _identity(subject)
    who = f"{subject.kind} {'/'.join(filter(None, (subject.namespace, subject.name)))}"
    # A misspelt account is denied everything.
    if subject.kind == "ServiceAccount" and not scene.get(
        "ServiceAccount", subject.namespace, subject.name, "v1"
    ):
        return missing(who)
    name, _, subresource = check.resource.partition("/")
    group, resource, namespaced = _resource(name, scene)
    namespace = check.namespace if namespaced and not check.all_namespaces else None
    review = AccessReviewProbe(
        user, groups, check.verb, group, resource, subresource or None, namespace, check.name
    )
    allowed = scene.ask(review)
    request = " ".join(
        filter(None, (check.verb, check.resource, check.name, namespace and f"in {namespace}"))
    )
    reason = f"{who} {'can' if allowed else 'cannot'} {request}"
    if allowed == check.allowed:
        return CheckResult("ok", reason)
    words = {True: "allowed", False: "denied"}
    finding = Finding(object=who, field=request, wanted=words[check.allowed], found=words[allowed])
    return CheckResult("broken", reason, (finding,), may_arrive=True)


def _subject(check: Can) -> Subject:
    subject = check.subject
    if isinstance(subject, str):
        prefix, slash, rest = subject.partition("/")
        if subject.startswith(_ACCOUNT):
            prefix, slash, rest = "sa", "/", subject.removeprefix(_ACCOUNT).replace(":", "/")
        kind = _KINDS.get(prefix.lower()) if slash and rest else None
        namespace, _, name = (
            rest.rpartition("/") if kind == "ServiceAccount" else ("", "", rest if kind else subject)
        )
        subject = Subject.model_construct(kind=kind or "User", name=name, namespace=namespace or None)  # type: ignore[arg-type]
    namespace_of_account = subject.namespace or check.namespace
    return subject.model_copy(
        update={"namespace": namespace_of_account if subject.kind == "ServiceAccount" else None}
    )


def _identity(subject: Subject) -> tuple[str | None, tuple[str, ...]]:
    """The groups that authentication would add, since bindings to them count too."""
    if subject.kind == "ServiceAccount":
        groups = (
            "system:serviceaccounts",
            f"system:serviceaccounts:{subject.namespace}",
            "system:authenticated",
        )
        return f"{_ACCOUNT}{subject.namespace}:{subject.name}", groups
    anonymous = subject.name in ("system:anonymous", "system:unauthenticated")
    everyone = "system:unauthenticated" if anonymous else "system:authenticated"
    return (subject.name, (everyone,)) if subject.kind == "User" else (None, (subject.name, everyone))


def _resource(name: str, scene: CheckContext) -> tuple[str, str, bool]:
    plural, _, group = name.partition(".")
    if plural == "*":
        return group or "*", "*", True
    if plural in _VIRTUAL:
        return group, plural, False
    try:
        kind = scene.ask(KindProbe(name))
    except NoSuchKind as error:
        # A misspelt resource is denied to everyone.
        raise Unreadable(str(error)) from None
    return kind.group, kind.plural, kind.namespaced
