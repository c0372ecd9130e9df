"""Checks the references of ServiceAccounts, RBAC objects, webhooks and APIServices."""

from difflib import get_close_matches
from functools import partial

from donegate.checks.pod_sources import pod_of
from donegate.checks.scan import Scan, name_of, only
from donegate.checks.types.wired.selection import require_service_port, workloads_in
from donegate.core.text import word_set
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
# These groups cannot have custom resources, so all their resources are known.
_CLOSED_GROUPS = {*_RESOURCES, "core", "v1", "apps/v1", "batch/v1"}
_TYPO_CUTOFF = 0.8
_VERBS = word_set("* get list watch create update patch delete deletecollection impersonate")
_CLUSTER_WIDE = word_set("nodes persistentvolumes storageclasses customresourcedefinitions ingressclasses")


def token_secret(scan: Scan) -> None:
    if scan.root["type"].text == "kubernetes.io/service-account-token":
        annotations = scan.root.at("metadata.annotations")
        scan.require(annotations["kubernetes.io/service-account.name"], "ServiceAccount")


def binding(scan: Scan) -> None:
    granted = scan.root["roleRef"]
    scan.require(granted["name"], f"{granted['kind'].text}.rbac.authorization.k8s.io")
    for subject in scan.root["subjects"]:
        if subject["kind"].text == "ServiceAccount":
            with scan.warning_unless(partial(_is_meant_for_an_account, scan, subject)):
                scan.require(subject["name"], "ServiceAccount", subject["namespace"].text)


def _is_meant_for_an_account(scan: Scan, subject: FieldPath) -> bool:
    """Returns whether a subject that does not exist is used, or is probably a mistake for another."""
    name, namespace = subject["name"].text, subject["namespace"].text or scan.namespace
    if scan.namespace is None or namespace != scan.namespace:
        return True
    if any(name_of(elsewhere) == name for elsewhere in scan.find("ServiceAccount", None)):
        return True
    accounts = {name_of(account) for account in scan.find("ServiceAccount", namespace)} - {"default"}
    in_use = {pod_of(one).at("spec.serviceAccountName").text or "default" for one in workloads_in(scan)}
    bindings = scan.find("RoleBinding.rbac.authorization.k8s.io", namespace)
    bindings = [*bindings, *scan.find("ClusterRoleBinding.rbac.authorization.k8s.io", None)]
    bound = {
        one["name"].text
        for item in bindings
        for one in FieldPath(item)["subjects"]
        if (one["namespace"].text or item["metadata"].get("namespace")) == namespace
    }
    return (
        name in in_use
        or not (accounts | in_use) <= bound
        or bool(get_close_matches(name, accounts, cutoff=_TYPO_CUTOFF))
    )


def role(scan: Scan) -> None:
    """Finds rules that grant nothing. A rule may name uninstalled resources, or extra apiGroups."""
    rules = list(scan.root["rules"])
    for rule in rules:
        groups, written = rule["apiGroups"].texts, rule["resources"].texts
        meant = [_known_resource(resource) for resource in written]
        if not (meant and all(meant) and set(groups) <= _CLOSED_GROUPS):
            continue
        missed = [resource for resource in meant if not any(_grants(other, resource) for other in rules)]
        if missed:
            found = f"{written[meant.index(missed[0])]} in {groups}, which grants nothing"
            report = scan.report if missed == meant or len(groups) == 1 else scan.warn
            report("wired/rbac-resource", rule, _correct_spelling(missed[0]), found)
        if rule["verbs"] and not _VERBS.intersection(rule["verbs"].texts):
            scan.report("wired/rbac-verb", rule["verbs"], "verbs such as get", only(rule["verbs"].texts))
    named = {resource.partition("/")[0] for rule in rules for resource in rule["resources"].texts}
    if scan.ref.kind == "Role" and named and named <= _CLUSTER_WIDE:
        wanted = f"a ClusterRole for {', '.join(sorted(named))}"
        scan.report("wired/rbac-scope", scan.root["kind"], wanted, "a Role, which is namespaced")


def _correct_spelling(resource: str) -> str:
    return f'resource {resource} in apiGroup "{_GROUP_OF[resource]}"'


def _known_resource(resource: str) -> str:
    name = resource.partition("/")[0].lower()
    return next((plural for plural in (name, f"{name}s", f"{name}es") if plural in _GROUP_OF), "")


def _grants(rule: FieldPath, resource: str) -> bool:
    resources = {item.partition("/")[0] for item in rule["resources"].texts}
    return bool(resources & {resource, "*"} and {_GROUP_OF[resource], "*"} & set(rule["apiGroups"].texts))


def webhooks(scan: Scan) -> None:
    for webhook in scan.root["webhooks"]:
        _require_service(scan, webhook.at("clientConfig.service"))


def api_service(scan: Scan) -> None:
    _require_service(scan, scan.spec["service"])


def conversion_webhook(scan: Scan) -> None:
    # With one version nothing is ever converted.
    if len(list(scan.spec["versions"])) > 1:
        _require_service(scan, scan.spec.at("conversion.webhook.clientConfig.service"))


def _require_service(scan: Scan, service: FieldPath) -> None:
    port = FieldPath(service["port"].value or 443, service["port"].path)
    require_service_port(scan, service["name"], port, service["namespace"].text)


def policy_binding(scan: Scan) -> None:
    scan.require(scan.spec["policyName"], f"{scan.ref.kind.removesuffix('Binding')}.{scan.ref.group}")
