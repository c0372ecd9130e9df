"""Checks the cluster and RBAC: the worker must be able to write, and the grader only to read."""

from dataclasses import dataclass

from donegate.cluster.api import Api, connect
from donegate.cluster.errors import ApiError
from donegate.cluster.identity import cluster_of
from donegate.core.objects import ClusterIdentity
from donegate.errors import BadInput
from donegate.goal.queries import Setup
from donegate.k8s.kinds import NAMESPACE
from donegate.settings import Settings
from donegate_cli.doctor.diagnosis import Diagnoses, Diagnosis
from donegate_cli.doctor.permissions import (
    Permission,
    format_permissions,
    missing_permissions,
    permissions,
    user_of,
    write_rules,
)

FIX = "Check KUBECONFIG and --context with `kubectl version`, or try `donegate up --sandbox`."
GRADER_FIX = "Check the grader's kubeconfig, DONEGATE_GRADER_KUBECONFIG, with `kubectl version`."
_OWN_ACCOUNT = "Set DONEGATE_GRADER_KUBECONFIG to an account that can only get, list and watch."
_READ = "get list watch"
_COMMON = "deployments.apps services configmaps"
_WRITTEN = (
    "statefulsets.apps daemonsets.apps jobs.batch cronjobs.batch secrets serviceaccounts "
    "persistentvolumeclaims ingresses.networking.k8s.io networkpolicies.networking.k8s.io"
)
_HEALTH = (
    f"{_COMMON} pods events replicasets.apps statefulsets.apps daemonsets.apps controllerrevisions.apps "
    "jobs.batch persistentvolumeclaims endpointslices.discovery.k8s.io"
)


@dataclass
class ClusterInspector:
    """Checks the worker's access, and then compares the grader's with it."""

    settings: Settings
    namespace: str | None
    setup: Setup | None
    cluster: ClusterIdentity | None = None
    user: str | None = None

    async def worker(self) -> Diagnoses:
        if self.setup and not self.setup.cluster:
            text = f"The running planner has no cluster: {self.setup.cluster_error}"
            yield Diagnosis("cluster.stack", "fail", text, "Fix its kubeconfig, and restart it.")
        try:
            api = await connect(self.settings.kubeconfig, self.settings.context)
        except BadInput as error:
            if self.settings.context or not (self.setup and self.setup.cluster):
                raise
            text = f"The running stack works on {self.setup.cluster.name}, which cannot be checked from here"
            yield Diagnosis("cluster.server", "skip", text, error.message)
            return
        async with api:
            self.namespace = namespace = self.namespace or api.default_namespace
            version = (await api.request("GET", "/version")).get("gitVersion")
            self.cluster, self.user = await cluster_of(api), await user_of(api)
            yield Diagnosis("cluster.server", "pass", f"Kubernetes {version}: {_named(self.cluster)}")
            if self.setup and (theirs := self.setup.cluster) and not theirs.same_as(self.cluster):
                text = f"The running stack works on another cluster: {_named(theirs)}"
                yield Diagnosis(
                    "cluster.stack", "warn", text, f"To check that one, pass --context {theirs.name}."
                )
            if await _is_absent(api, namespace):
                fix = f"Unless a goal's files create it: kubectl create namespace {namespace}"
                yield Diagnosis("cluster.namespace", "warn", f"Namespace {namespace} not found", fix)
            yield await _writes(api, f"The worker{_as(self.user)}", namespace)

    async def grader(self) -> Diagnoses:
        if not (self.cluster and self.namespace):
            yield Diagnosis("grader.account", "skip", "Permissions were not checked: there is no cluster")
            return
        own = self.settings.grader_kubeconfig
        api = await connect(own) if own else await connect(self.settings.kubeconfig, self.settings.context)
        async with api:
            cluster, user = await cluster_of(api), await user_of(api)
            if not cluster.same_as(self.cluster):
                fix = (
                    "Point DONEGATE_GRADER_KUBECONFIG at the worker's cluster. Until then no goal can start."
                )
                yield Diagnosis(
                    "grader.account", "fail", f"The grader is on another cluster: {_named(cluster)}", fix
                )
                return
            yield await _reads(api, f"The grader{_as(user)}", self.namespace)
            if own and not (user and user == self.user):
                yield await _only_reads(api, self.namespace)
            else:
                text = "The grader shares the worker's account: only its own code keeps it from writing"
                # A separate kubeconfig shows that separate users were intended.
                yield Diagnosis("grader.account", "fail" if own else "warn", text, _OWN_ACCOUNT)


def _named(cluster: ClusterIdentity) -> str:
    return f"{cluster.name} ({cluster.server})"


def _as(user: str | None) -> str:
    return f" ({user})" if user else ""


async def _is_absent(api: Api, namespace: str) -> bool:
    try:
        return await api.get(NAMESPACE, None, namespace) is None
    except ApiError:
        return False


async def _lacks(api: Api, wanted: list[Permission]) -> str:
    return format_permissions(await missing_permissions(api, wanted))


async def _writes(api: Api, who: str, namespace: str) -> Diagnosis:
    verbs = f"{_READ} create patch delete"
    fix = f"Grant that in a Role, or bind the account to the ClusterRole edit in {namespace}."
    if lacks := await _lacks(api, permissions(verbs, _COMMON, namespace)):
        return Diagnosis("worker.writes", "fail", f"{who} cannot work in {namespace}: it lacks {lacks}", fix)
    if lacks := await _lacks(api, permissions(verbs, _WRITTEN, namespace)):
        return Diagnosis("worker.writes", "warn", f"{who} can write in {namespace}, but lacks {lacks}", fix)
    return Diagnosis("worker.writes", "pass", f"{who} can write in {namespace}")


def _optional_reads(namespace: str) -> list[Permission]:
    """Lists the reads that only some checks need. The `view` ClusterRole lacks most of them."""
    return [
        *permissions(_READ, "secrets serviceaccounts ingresses.networking.k8s.io", namespace),
        *permissions(_READ, "networkpolicies.networking.k8s.io", namespace),
        *permissions("get", "pods/log pods/proxy services/proxy", namespace),
        *permissions("get create", "pods/portforward", namespace),
        *permissions(_READ, "namespaces nodes storageclasses.storage.k8s.io", None),
        *permissions("create", "subjectaccessreviews.authorization.k8s.io", None),
    ]


async def _reads(api: Api, who: str, namespace: str) -> Diagnosis:
    fix = (
        "Grant that to the grader's account. A check that cannot read is unknown, and blocks its goal."
        " Without pods/proxy and pods/portforward, Services are not exercised."
    )
    if lacks := await _lacks(api, permissions(_READ, _HEALTH, namespace)):
        return Diagnosis(
            "grader.reads", "fail", f"{who} cannot judge health in {namespace}: it lacks {lacks}", fix
        )
    if lacks := await _lacks(api, _optional_reads(namespace)):
        return Diagnosis("grader.reads", "warn", f"{who} can judge health, but some checks need {lacks}", fix)
    return Diagnosis("grader.reads", "pass", f"{who} can read what checks need in {namespace}")


async def _only_reads(api: Api, namespace: str) -> Diagnosis:
    tried = permissions("create update patch delete", f"{_COMMON} pods secrets", namespace)
    denied = await missing_permissions(api, tried)
    if writes := await write_rules(api, namespace) or [
        permission for permission in tried if permission not in denied
    ]:
        return Diagnosis(
            "grader.account", "fail", f"The grader can write: {format_permissions(writes)}", _OWN_ACCOUNT
        )
    return Diagnosis(
        "grader.account", "pass", f"The grader has its own account, and cannot write in {namespace}"
    )
