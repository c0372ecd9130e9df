"""Accounts, RBAC, and the Services that the API server itself calls."""

from donegate.checks.inspection import Inspection, only
from donegate.checks.types.wired.selection import need_service_port
from donegate.checks.types.wired.workloads import pull_secrets
from donegate.k8s.field_path import FieldPath

_RESOURCES = {
    "": "pods services secrets configmaps endpoints namespaces nodes serviceaccounts persistentvolumeclaims",
    "apps": "deployments statefulsets daemonsets replicasets",
    "batch": "jobs cronjobs",
    "networking.k8s.io": "ingresses networkpolicies",
    "autoscaling": "horizontalpodautoscalers",
    "coordination.k8s.io": "leases",
}
_GROUP_OF = {resource: group for group, resources in _RESOURCES.items() for resource in resources.split()}
# No custom resource can be in these, so what they hold is known.
_CLOSED_GROUPS = {*_RESOURCES, "core", "v1", "apps/v1", "batch/v1"}
_VERBS = {
    "*",
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "impersonate",
}
_CLUSTER_WIDE = {
    "nodes",
    "persistentvolumes",
    "storageclasses",
    "customresourcedefinitions",
    "ingressclasses",
}


def service_account(look: Inspection) -> None:
    pull_secrets(look, look.root)


def token_secret(look: Inspection) -> None:
    if look.root["type"].text == "kubernetes.io/service-account-token":
        look.need(
            look.root.at("metadata.annotations")["kubernetes.io/service-account.name"], "ServiceAccount"
        )


def binding(look: Inspection) -> None:
    granted = look.root["roleRef"]
    look.need(granted["name"], f"{granted['kind'].text}.rbac.authorization.k8s.io")
    for subject in look.root["subjects"]:
        if subject["kind"].text == "ServiceAccount":
            look.need(subject["name"], "ServiceAccount", subject["namespace"].text)


def role(look: Inspection) -> None:
    """A rule may name what is not installed, and one with several groups may list more than it needs."""
    rules = list(look.root["rules"])
    for rule in rules:
        groups, written = rule["apiGroups"].texts, rule["resources"].texts
        meant = [_meant(resource) for resource in written]
        if not (meant and all(meant) and set(groups) <= _CLOSED_GROUPS):
            continue
        missed = [resource for resource in meant if not any(_grants(other, resource) for other in rules)]
        if missed == meant or (missed and len(groups) == 1):
            spelt = written[meant.index(missed[0])]
            look.fault(rule, _rightly(missed[0]), f"{spelt} in {groups}, which grants nothing")
        elif missed:
            advice = f"that takes {_rightly(missed[0])}"
            look.notes.append(f"{look.ref}: {rule.path} grants nothing on {missed[0]}; {advice}")
        if rule["verbs"] and not _VERBS.intersection(rule["verbs"].texts):
            look.fault(rule["verbs"], "verbs such as get, list or update", only(rule["verbs"].texts))
    named = {resource.partition("/")[0] for rule in rules for resource in rule["resources"].texts}
    if look.ref.kind == "Role" and named and named <= _CLUSTER_WIDE:
        found = "a Role, which grants nothing outside its namespace"
        look.fault(look.root["kind"], f"a ClusterRole for {', '.join(sorted(named))}", found)


def _rightly(resource: str) -> str:
    return f'resource {resource} in apiGroup "{_GROUP_OF[resource]}"'


def _meant(resource: str) -> str:
    name = resource.partition("/")[0].lower()
    return next((plural for plural in (name, f"{name}s", f"{name}es") if plural in _GROUP_OF), "")


def _grants(rule: FieldPath, resource: str) -> bool:
    resources = {each.partition("/")[0] for each in rule["resources"].texts}
    return bool(resources & {resource, "*"} and {_GROUP_OF[resource], "*"} & set(rule["apiGroups"].texts))


def webhooks(look: Inspection) -> None:
    for webhook in look.root["webhooks"]:
        _called(look, webhook.at("clientConfig.service"))


def api_service(look: Inspection) -> None:
    _called(look, look.spec["service"])


def conversion_webhook(look: Inspection) -> None:
    # With one version nothing is ever converted.
    if len(list(look.spec["versions"])) > 1:
        _called(look, look.spec.at("conversion.webhook.clientConfig.service"))


def _called(look: Inspection, service: FieldPath) -> None:
    port = FieldPath(service["port"].value or 443, service["port"].path)
    need_service_port(look, service["name"], port, service["namespace"].text)


def policy_binding(look: Inspection) -> None:
    look.need(look.spec["policyName"], f"{look.ref.kind.removesuffix('Binding')}.{look.ref.group}")
