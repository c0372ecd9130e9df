"""A flaw that nothing needs is a warning. The same flaw fails once something needs it."""

import pytest

from donegate.checks.types.wired import wired
from tests.checks.fake_cluster import FakeCluster, obj, workload

HTTP = "ports: [{name: http, containerPort: 80}]"


def service(name, selector, ports="{port: 80}", rest="", **metadata):
    return obj("Service", name, f"spec: {{selector: {{{selector}}}, ports: [{ports}], {rest}}}", **metadata)


def client(text):
    return workload(f"args: ['{text}'], {HTTP.replace('80', '1')}", name="client", labels="tier: client")


def ingress(name, port):
    return obj("Ingress", body=f"spec: {{defaultBackend: {{service: {{name: {name}, port: {{{port}}}}}}}}}")


def budget(labels, name="it"):
    return obj("PodDisruptionBudget", name, f"spec: {{selector: {{matchLabels: {{{labels}}}}}}}")


def monitor(kind, namespace):
    spec = f"selector: {{matchLabels: {{app: scheduler}}}}, namespaceSelector: {{matchNames: [{namespace}]}}"
    return obj(kind, body=f"spec: {{{spec}, endpoints: [{{}}], podMetricsEndpoints: [{{}}]}}")


def stateful_set(container=""):
    return workload(container, spec="serviceName: peers", kind="StatefulSet", name="db", labels="app: db")


def binding(account, name="it"):
    body = f"roleRef: {{kind: Role, name: reader}}, subjects: [{{kind: ServiceAccount, name: {account}}}]"
    return obj("RoleBinding", name, body)


BOUND = [
    obj("Role", "reader"),
    obj("ServiceAccount", "robot"),
    binding("robot", "a"),
    binding("default", "b"),
]
WEB = [workload(HTTP, labels="app: web, role: controller, chart: web-2.4"), service("web", "app: web")]
IDLE = service("queue", "app: queue", "{port: 5672}")
SPARE_PORT = service("web", "app: web", "{port: 80}, {name: debug, port: 81, targetPort: debug}")
WEBHOOK = "webhooks: [{clientConfig: {service: {name: queue, namespace: ns}}}]"
READS_SETTINGS = workload("envFrom: [{configMapRef: {name: it}}]", name="client", labels="tier: client")

UNNEEDED = {
    "service": (IDLE, [], "wired/pod-selector"),
    "service with a longer name in use": (IDLE, [client("queue-2:5672")], "wired/pod-selector"),
    "budget": (budget("app: web, role: broker"), [], "wired/pod-selector"),
    "port": (SPARE_PORT, [ingress("web", "number: 80"), client("http://web:80")], "wired/container-port"),
    "serviceName": (stateful_set(), [], "wired/not-found"),
    "serviceName beside a Service": (stateful_set(HTTP), [service("db", "app: db")], "wired/not-found"),
    "not headless": (stateful_set(), [service("peers", "app: db")], "wired/governing-service"),
    "pull secret": (workload(pod="imagePullSecrets: [{name: gone}]"), [], "wired/not-found"),
    "account": (obj("ServiceAccount", body="imagePullSecrets: [{name: gone}]"), [], "wired/not-found"),
    "service monitor": (monitor("ServiceMonitor", "kube-system"), [], "wired/monitor-selector"),
    "pod monitor": (monitor("PodMonitor", "kube-system"), [], "wired/pod-selector"),
    "subject": (binding("jobs"), BOUND, "wired/not-found"),
    "peer": (
        obj("NetworkPolicy", body="spec: {ingress: [{from: [{podSelector: {matchLabels: {a: b}}}]}]}"),
        [],
        "wired/policy-peer",
    ),
    "rule": (
        obj("Role", body="rules: [{apiGroups: ['', apps], resources: [pods, ingresses]}]"),
        [],
        "wired/rbac-resource",
    ),
}
NEEDED = {
    "service in an argument": (IDLE, [client("--broker=amqp://queue.ns.svc")]),
    "service in a ConfigMap": (IDLE, [READS_SETTINGS, obj("ConfigMap", body="data: {HOST: queue}")]),
    "service behind an Ingress": (IDLE, [ingress("queue", "number: 5672")]),
    "service behind a route": (
        IDLE,
        [obj("HTTPRoute", body="spec: {rules: [{backendRefs: [{name: queue}]}]}")],
    ),
    "service behind a webhook": (IDLE, [obj("ValidatingWebhookConfiguration", body=WEBHOOK)]),
    "load balancer": (service("queue", "app: queue", rest="type: LoadBalancer"), []),
    "workload of the same name": (IDLE, [workload(name="queue", labels="x: z")]),
    "workload with the port": (IDLE, [workload("ports: [{containerPort: 5672}]", labels="x: z")]),
    "workload without a Service": (IDLE, [workload(labels="app: rabbit")]),
    "misspelt value": (service("it", "app: wbe"), []),
    "old version": (service("it", "app: web, chart: web-2.3"), []),
    "extra label": (service("it", "app: web, tier: front"), []),
    "renamed key": (budget("name: web"), []),
    "port behind an Ingress": (SPARE_PORT, [ingress("web", "name: debug")]),
    "port in an address": (SPARE_PORT, [client("web.ns:81")]),
    "port that may be the default": (SPARE_PORT, [client("http://web/")]),
    "port for another name": (service("web", "app: web", "{port: 80, targetPort: www}"), []),
    "pod address": (stateful_set(), [client("db-0.peers:5432")]),
    "own pod address": (stateful_set("args: [$(POD).peers]"), [stateful_set("args: [$(POD).peers]")]),
    "ports and no Service": (stateful_set(HTTP), []),
    "other headless Service": (stateful_set(), [service("pears", "app: db", rest="clusterIP: None")]),
    "subject that a pod uses": (
        binding("jobs"),
        [*BOUND, binding("jobs"), workload(pod="serviceAccountName: jobs")],
    ),
    "subject in another namespace": (
        binding("jobs"),
        [*BOUND, obj("ServiceAccount", "jobs", namespace="ci")],
    ),
    "misspelt subject": (binding("robbot"), BOUND),
    "account with no binding": (binding("jobs"), [*BOUND, obj("ServiceAccount", "worker")]),
    "monitor of an app": (monitor("ServiceMonitor", "ns"), []),
}


@pytest.mark.parametrize("case", UNNEEDED)
def test_unneeded_flaw_is_a_warning(case):
    subject, others, rule = UNNEEDED[case]
    result = wired(subject, FakeCluster(*WEB, *others))
    assert (result.state, [flaw.rule for flaw in result.warnings]) == ("ok", [rule]), result.reason


@pytest.mark.parametrize("case", NEEDED)
def test_needed_flaw_fails(case):
    subject, others = NEEDED[case]
    result = wired(subject, FakeCluster(*WEB, *others))
    assert (result.state, result.warnings) == ("broken", ())


@pytest.mark.parametrize(("namespace", "state"), [("ns", "broken"), ("kube-system", "ok")])
def test_service_with_no_workload_beside_it(namespace, state):
    assert wired(service("scheduler", "app: scheduler", namespace=namespace), FakeCluster()).state == state


def test_flaw_fails_if_its_users_cannot_be_read():
    assert wired(IDLE, FakeCluster(*WEB, forbidden=["Ingress"])).state == "broken"


def test_monitor_without_a_prometheus_is_not_exercised():
    [line] = wired(monitor("PodMonitor", "kube-system"), FakeCluster()).not_exercised
    assert "no Prometheus resource" in line
