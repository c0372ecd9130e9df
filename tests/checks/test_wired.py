import pytest

from donegate.checks.types.wired import has_references, wired
from tests.checks.fake_cluster import FakeCluster, obj, workload

PORTS = "ports: [{name: http, containerPort: 80}, {name: dns, containerPort: 53, protocol: UDP}]"
WEB = workload(PORTS)
SERVICE = obj(
    "Service", "web", "spec: {selector: {app: web}, ports: [{name: http, port: 80}]}", labels={"app": "web"}
)
LIMITS = "type: Container, min: {cpu: 10m}, default: {memory: 256Mi}, max: {memory: 512Mi}"
AROUND = [
    WEB,
    SERVICE,
    workload(kind="CronJob", name="nightly", labels="app: nightly"),
    workload("resources: {limits: {cpu: 1}}", spec="replicas: 0", name="idle", labels="app: idle"),
    obj("ConfigMap", "settings", "data: {mode: x}, binaryData: {blob: eA==}"),
    obj("Secret", "login", "type: Opaque, data: {password: <masked>}"),
    obj("Secret", "tls", "data: {tls.crt: <masked>, tls.key: <masked>}"),
    obj("Service", "outside", "spec: {type: ExternalName}"),
    obj("ServiceAccount", "robot"),
    obj("Role", "reader"),
    obj("StorageClass", "standard"),
    obj("PersistentVolume", "disk", "spec: {storageClassName: manual}"),
    obj("Gateway", "edge", "spec: {listeners: [{name: http, port: 80, hostname: '*.example.com'}]}"),
    obj("Gateway", "far", "spec: {listeners: [{name: http, port: 80}]}", namespace="infra"),
    workload(PORTS + ", env: [{name: DB_URL, value: 'tcp://web:80/0'}]", name="api", labels="app: api"),
    obj("Service", "api", "spec: {selector: {app: api}, ports: [{port: 8080, targetPort: http}]}"),
    obj("PodDisruptionBudget", "first", "spec: {selector: {matchLabels: {app: api}}}"),
    obj("ResourceQuota", "cap", "spec: {hard: {requests.cpu: 1}}", namespace="capped"),
    obj("LimitRange", body=f"spec: {{limits: [{{{LIMITS}}}]}}", namespace="limited"),
    *(
        obj("Namespace", level, labels={"pod-security.kubernetes.io/enforce": level})
        for level in ("baseline", "restricted")
    ),
    workload("ports: [{containerPort: 8125}]", name="statsd", labels="app: statsd"),
    workload(kind="Job", name="train", labels=""),
    obj("Service", "far", "spec: {ports: [{port: 80}]}", namespace="infra"),
]


def spec(kind, text, **metadata):
    return obj(kind, "it", f"spec: {{{text}}}", **metadata)


def env(reference):
    return workload(f"env: [{{name: A, valueFrom: {{{reference}}}}}]")


def volume(source, mount=""):
    return workload(f"volumeMounts: [{{name: v, {mount}}}]", f"volumes: [{{name: v, {source}}}]")


def service(port, app="web"):
    return spec("Service", f"selector: {{app: {app}}}, ports: [{{{port}}}]")


def ingress(backend="name: web, port: {number: 80}", rest=""):
    return spec("Ingress", f"rules: [{{http: {{paths: [{{backend: {{service: {{{backend}}}}}}}]}}}}], {rest}")


def scaler(name, rest="", kind="Deployment"):
    return spec(
        "HorizontalPodAutoscaler",
        f"scaleTargetRef: {{apiVersion: apps/v1, kind: {kind}, name: {name}}}, {rest}",
    )


def policy(rest, app="web"):
    return spec("NetworkPolicy", f"podSelector: {{matchLabels: {{app: {app}}}}}, {rest}")


def monitor(endpoint, app="web", kind="ServiceMonitor", **metadata):
    field = "endpoints" if kind == "ServiceMonitor" else "podMetricsEndpoints"
    return spec(kind, f"selector: {{matchLabels: {{app: {app}}}}}, {field}: [{{{endpoint}}}]", **metadata)


def binding(role, subject):
    return obj("RoleBinding", "it", f"roleRef: {{kind: Role, name: {role}}}, subjects: [{{{subject}}}]")


def role(groups, resources):
    return obj("Role", "it", f"rules: [{{apiGroups: [{groups}], resources: [{resources}]}}]")


def route(parent="name: edge", backend="name: web, port: 80", rest=""):
    return spec("HTTPRoute", f"parentRefs: [{{{parent}}}], rules: [{{backendRefs: [{{{backend}}}]}}], {rest}")


def cron(namespace, container="", pod=""):
    job = workload(container, pod, kind="CronJob")
    return job | {"metadata": job["metadata"] | {"namespace": namespace}}


def script(command, source):
    mounted = f"command: [{command}], volumeMounts: [{{name: v, mountPath: /s}}]"
    return workload(mounted, f"volumes: [{{name: v, {source}}}]")


LOCKED = "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}"
INVALID = [
    (policy("ingress: [{ports: [{port: 8080}]}]", "api"), "the pods' port 80"),
    (spec("PodDisruptionBudget", "selector: {matchLabels: {app: api}}"), "also first"),
    (workload("env: [{name: URL, value: $(HOST)}, {name: HOST, value: a}]"), "HOST to be defined above"),
    (workload("securityContext: {runAsUser: 0}", "securityContext: {runAsNonRoot: true}"), "other than root"),
    (cron("capped"), "ResourceQuota cap requires"),
    (cron("limited", "resources: {limits: {memory: 2Gi}}"), "at most 512Mi of memory"),
    (cron("limited", "resources: {requests: {memory: 300Mi}}"), "at most 256Mi of memory"),
    (cron("limited", "resources: {requests: {cpu: 1m}}"), "at least 10m of cpu"),
    (cron("baseline", pod="hostNetwork: true"), "no hostNetwork"),
    (cron("restricted", LOCKED), "runAsNonRoot: true, seccompProfile"),
    (script("/s/mode", "configMap: {name: settings}"), "an executable file"),
    (
        script(
            "/s/m", "configMap: {name: settings, defaultMode: 493, items: [{key: mode, path: m, mode: 256}]}"
        ),
        "mode 0400",
    ),
    (spec("Service", "type: ExternalName, externalName: wbe.ns.svc.cluster.local"), "Service wbe"),
    (service("port: 80, protocol: UDP"), "port 80 over UDP"),
    (role("''", "pods, deployments"), "found deployments in"),
    (obj("Role", body="rules: [{apiGroups: [''], resources: [pods], verbs: [read]}]"), "verbs such as"),
    (role("''", "nodes"), "a ClusterRole for nodes"),
    (monitor("port: http, interval: 10s, scrapeTimeout: 1m"), "at most its interval"),
    (env("configMapKeyRef: {name: setings, key: mode}"), "did you mean settings?"),
    (env("configMapKeyRef: {name: settings, key: blob}"), "key blob in ConfigMap settings"),
    (env("secretKeyRef: {name: login, key: passwd}"), "did you mean password?"),
    (workload("envFrom: [{secretRef: {name: gone}}]", kind="CronJob"), "jobTemplate"),
    (workload(pod="initContainers: [{envFrom: [{configMapRef: {name: gone}}]}]"), "ConfigMap gone"),
    (volume("secret: {secretName: gone}"), "Secret gone"),
    (volume("projected: {sources: [{secret: {name: login, items: [{key: k, path: p}]}}]}"), "key k"),
    (volume("configMap: {name: settings}", "subPath: mdoe"), "a file mdoe"),
    (volume("persistentVolumeClaim: {claimName: gone}"), "PersistentVolumeClaim gone"),
    (workload("volumeMounts: [{name: data}]", kind="StatefulSet"), "a volume named data"),
    (workload(pod="serviceAccountName: robbot"), "did you mean robot?"),
    (workload(pod="imagePullSecrets: [{name: login}]", kind="CronJob"), "type Opaque"),
    (workload(pod="imagePullSecrets: [{name: gone}]", spec="replicas: 0"), "Secret gone"),
    (workload(pod="priorityClassName: high"), "PriorityClass high"),
    (workload(pod="runtimeClassName: gvisor"), "RuntimeClass gvisor"),
    (workload(f"{PORTS}, livenessProbe: {{httpGet: {{port: web}}}}"), "a port named web"),
    (workload(pod="topologySpreadConstraints: [{labelSelector: {matchLabels: {app: wbe}}}]"), "app=wbe"),
    (workload(PORTS, spec="serviceName: gone", kind="StatefulSet", labels="app: db"), "Service gone"),
    (workload(spec="serviceName: web", kind="StatefulSet", labels="app: db"), "selector app=web"),
    (spec("PersistentVolumeClaim", "storageClassName: standrad"), "did you mean standard?"),
    (service("port: 80", "wbe"), "the nearest is Deployment web, with app=web"),
    (service("port: 80, targetPort: web"), "only http (80), dns (53/UDP)"),
    (service("port: 53, targetPort: dns"), "port named dns"),
    (service("port: 53"), "53 over TCP"),
    (ingress("name: web, port: {number: 8080}"), "port 8080 on Service web"),
    (ingress("name: web, port: {name: https}"), "port https on Service web"),
    (ingress(rest="tls: [{secretName: login}]"), "tls.crt"),
    (scaler("webb"), "did you mean web?"),
    (scaler("web"), "no cpu request in container c"),
    (scaler("web", kind="DaemonSet"), "can be scaled"),
    (scaler("idle", "metrics: [{containerResource: {name: cpu, container: app}}]"), "container app"),
    (spec("PodDisruptionBudget", "selector: {matchLabels: {app: wbe}}"), "app=wbe"),
    (spec("PodDisruptionBudget", "minAvailable: 1"), "protects no pod"),
    (policy("", "wbe"), "app=wbe"),
    (policy("ingress: [{ports: [{port: metrics}]}]"), "port named metrics"),
    (policy("policyTypes: [Ingress], egress: [{ports: [{port: 53}]}]"), "egress rules are ignored"),
    (binding("raeder", "kind: User, name: x"), "did you mean reader?"),
    (binding("reader", "kind: ServiceAccount, name: robot, namespace: other"), "robot in namespace other"),
    (role("''", "deployments"), 'apiGroup "apps"'),
    (role("''", "pod"), "resource pods"),
    (
        obj("ValidatingWebhookConfiguration", body="webhooks: [{clientConfig: {service: {name: web}}}]"),
        "port 443",
    ),
    (spec("APIService", "service: {name: gone, namespace: ns}"), "Service gone"),
    (route("name: edge, sectionName: https"), "a listener https"),
    (route("name: far, namespace: infra"), "allowedRoutes"),
    (route(rest="hostnames: [example.org]"), "for example.org"),
    (route(backend="name: far, namespace: infra, port: 80"), "ReferenceGrant"),
    (monitor("port: metrics"), "a port named metrics on Service web, found only http (80)"),
    (monitor("port: '80'"), "a port named 80"),
    (monitor("targetPort: 9090"), "container port 9090"),
    (monitor("port: http", "wbe"), "the nearest is Service web"),
    (monitor("port: http, basicAuth: {password: {name: login, key: pass}}"), "key pass"),
    (monitor("port: metrics", kind="PodMonitor"), "port named metrics"),
    (spec("Probe", "prober: {url: 'blackbox.ns.svc:9115'}"), "Service blackbox"),
    (spec("Prometheus", "alerting: {alertmanagers: [{name: web, port: api}]}"), "port api"),
]
VALID = [
    policy("ingress: [{ports: [{port: 8080}, {port: 80}]}]", "api"),
    spec("Service", "selector: {job-name: train}, clusterIP: None"),
    workload("env: [{name: A, value: $(date) $$(B)}, {name: B, value: $(A)}]"),
    workload("env: [{name: TRACE_HOST, value: collector.ns.svc}, {name: HOST, value: web-0.web.ns.svc}]"),
    cron("capped", "resources: {limits: {cpu: 1}}"),
    role("''", "pods, nodes"),
    monitor("port: http, interval: 1m, scrapeTimeout: 60s"),
    env("configMapKeyRef: {name: gone, key: k, optional: true}"),
    env("secretKeyRef: {name: login, key: password}"),
    volume("configMap: {name: settings}", "subPath: blob"),
    volume("configMap: {name: settings, items: [{key: mode, path: etc/m}]}", "subPath: etc"),
    volume("secret: {secretName: gone, optional: true}", "subPath: x"),
    volume("emptyDir: {}", "subPath: anything"),
    volume("projected: {sources: [{configMap: {name: settings}}, {downwardAPI: {}}]}", "subPath: labels"),
    workload(
        "volumeMounts: [{name: d}]", spec="volumeClaimTemplates: [{metadata: {name: d}}]", kind="StatefulSet"
    ),
    workload(pod="serviceAccountName: default"),
    spec("PersistentVolumeClaim", "storageClassName: manual"),
    spec("PersistentVolumeClaim", "storageClassName: ''"),
    service("port: 80, targetPort: 8080"),
    service("port: 8125, protocol: UDP", "statsd"),
    spec("Service", "type: ExternalName, externalName: web.ns.svc.cluster.local"),
    spec("Service", "type: ExternalName, externalName: gone.other.svc.cluster.local"),
    cron("limited", "resources: {limits: {memory: 512Mi}}"),
    script("/s/mode", "configMap: {name: settings, defaultMode: 493}"),
    script("sh", "configMap: {name: settings}"),
    script("/s/tool", "emptyDir: {}"),
    cron("baseline"),
    cron(
        "restricted", LOCKED, "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}"
    ),
    service("port: 80", "idle"),
    service("port: 80", "nightly"),
    spec("Service", "selector: {app: web}, ports: [{port: 53}, {port: 53, protocol: UDP}]"),
    spec("Service", "ports: [{port: 80}]"),
    spec("Service", "type: ExternalName, selector: {app: ignored}"),
    ingress(rest="ingressClassName: nginx, tls: [{secretName: tls}, {hosts: [a]}]"),
    ingress("name: outside, port: {number: 443}"),
    scaler("idle"),
    scaler("web", "metrics: [{resource: {name: memory, target: {averageValue: 1Gi}}}]"),
    spec("PodDisruptionBudget", "selector: {}"),
    policy("ingress: [{from: [{podSelector: {matchLabels: {app: later}}}]}]", "nightly"),
    spec("NetworkPolicy", "podSelector: {}", namespace="empty"),
    binding("reader", "kind: Group, name: anyone"),
    role("'', apps", "pods, deployments, ingresses"),
    role("metrics.k8s.io", "pods"),
    route(rest="hostnames: [shop.example.com]"),
    monitor("port: http"),
    monitor("targetPort: 80"),
    monitor("portNumber: 80", kind="PodMonitor"),
]


@pytest.mark.parametrize(("subject", "words"), INVALID, ids=[words for _, words in INVALID])
def test_a_dangling_reference_is_named(subject, words):
    result = wired(subject, FakeCluster(*AROUND))
    assert result.state == "broken"
    assert words in result.reason
    assert result.findings[0].field
    assert result.findings[0].rule.startswith("wired/")
    assert has_references(subject)


@pytest.mark.parametrize("subject", VALID, ids=lambda subject: subject["kind"])
def test_what_works_is_not_rejected(subject):
    result = wired(subject, FakeCluster(*AROUND))
    assert result.state == "ok", result.reason


def test_missing_object_is_reported_as_not_found():
    result = wired(ingress("name: wbe, port: {number: 80}"), FakeCluster(*AROUND))
    assert result.reason.endswith("backend.service.name: Service wbe not found (did you mean web?)")
    assert result.findings[0].rule == "wired/not-found"


def owned(item, owner):
    named = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"]}
    item["metadata"]["ownerReferences"] = [{**named, "controller": True}]
    return item


@pytest.mark.parametrize(("template", "state"), [("app: web", "ok"), ("app: renamed", "broken")])
def test_only_pods_of_the_current_template_count(template, state):
    deployment = workload(labels=template)
    revision = owned(workload(kind="ReplicaSet", labels="app: web, pod-template-hash: h"), deployment)
    pod = owned(obj("Pod", labels={"app": "web", "role": "leader"}), revision)
    for selector in ("app: web", "role: leader"):
        subject = spec("Service", f"selector: {{{selector}}}")
        assert wired(subject, FakeCluster(deployment, revision, pod)).state == state


def test_a_changed_template_is_seen_despite_the_index():
    assert wired(SERVICE, FakeCluster(WEB)).state == "ok"
    assert wired(SERVICE, FakeCluster(workload(labels="app: other"))).state == "broken"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("", "has no serviceMonitorSelector"),
        ("serviceMonitorSelector: {matchLabels: {release: p}}", "selects only release=p"),
        ("serviceMonitorSelector: {}", "only in its own namespace"),
        (
            "serviceMonitorSelector: {}, serviceMonitorNamespaceSelector: {matchLabels: {a: b}}",
            "labelled a=b",
        ),
        ("serviceMonitorSelector: {}, serviceMonitorNamespaceSelector: {}", "are valid"),
    ],
)
def test_a_prometheus_must_select_the_monitor(settings, words):
    cluster = FakeCluster(*AROUND, spec("Prometheus", settings, namespace="monitoring"))
    assert words in wired(monitor("port: http"), cluster).reason


def test_what_the_cluster_lacks_is_noted_and_a_wrong_name_is_not():
    subject = ingress(rest="ingressClassName: ngnix")
    assert "no ingress controller" in wired(subject, FakeCluster(*AROUND)).notes[0]
    assert "only nginx" in wired(subject, FakeCluster(*AROUND, obj("IngressClass", "nginx"))).reason


def test_limit_ranges_supply_requests_and_autoscalers_must_not_compete():
    defaults = spec("LimitRange", "limits: [{defaultRequest: {cpu: 5m}}]")
    assert wired(scaler("web"), FakeCluster(WEB, defaults, scaler("web"))).state == "ok"
    rival = scaler("web") | {"metadata": {"name": "rival", "namespace": "ns"}}
    assert "also rival" in wired(scaler("web"), FakeCluster(WEB, defaults, rival)).reason


def test_forbidden_is_unknown_but_hides_no_failure():
    subject = workload("envFrom: [{secretRef: {name: login}}, {configMapRef: {name: settings}}]")
    assert wired(subject, FakeCluster(*AROUND, forbidden=["Secret"])).state == "unknown"
    assert wired(subject, FakeCluster(forbidden=["Secret"])).state == "broken"


def test_no_more_is_read_than_is_needed():
    cluster = FakeCluster(*AROUND)
    wired(service("port: 80, targetPort: http"), cluster)
    assert cluster.read == {"Deployment"}
    assert not any(map(has_references, [WEB, obj("ConfigMap"), obj("Role"), spec("NetworkPolicy", "")]))
    assert wired(obj("Widget"), cluster).state == "unknown"


def test_a_cron_job_that_has_succeeded_was_admitted():
    subject = cron("restricted")
    run = owned(workload(kind="Job"), subject) | {
        "status": {"conditions": [{"type": "Complete", "status": "True"}]}
    }
    run["metadata"]["namespace"] = "restricted"
    assert wired(subject, FakeCluster(*AROUND, run)).state == "ok"
