import json

import pytest

from donegate.cluster.api import connect
from donegate.cluster.reader import Reader
from donegate.core.objects import Ref
from donegate.errors import BadInput
from donegate.k8s.kinds import Kind
from donegate.manifests.derive import derive
from donegate.manifests.facts import ClusterFacts, gather_facts
from donegate.manifests.place import Placed, place
from donegate.manifests.read import read_manifests
from donegate.manifests.references import readers_by_config
from donegate.settings.checks import CheckSettings
from tests.checks.fake_cluster import obj, workload

SERVICE = obj(
    "Service", "web", "spec: {selector: {app: web}, clusterIP: '', type: null}", labels={"app": "web"}
)
SETTINGS = obj("ConfigMap", "settings", "data: {type: ''}")
READER = workload("envFrom: [{configMapRef: {name: settings}}]")


def derived(*objects, **facts):
    placed = [Placed(o, "f.yaml:1", Kind(o["apiVersion"], o["kind"], "x", True, True)) for o in objects]
    return {criterion.id: criterion for criterion in derive(placed, ClusterFacts(**facts))}


def test_each_object_gets_the_questions_that_it_can_answer():
    assert [(c.id, c.text) for c in derived(workload(spec="replicas: 3"), SERVICE, SETTINGS).values()] == [
        ("deployment/ns/web:applied", "Deployment web exists as written"),
        ("deployment/ns/web:healthy", "Deployment web is rolled out, and its 3 replicas stay up"),
        ("deployment/ns/web:errors", "Deployment web logs no new error that another source confirms"),
        ("service/ns/web:applied", "Service web exists as written"),
        ("service/ns/web:healthy", "Service web has ready endpoints"),
        (
            "service/ns/web:requests",
            "Service web answers on each pod (sends pings, or up to 100 GETs per port, without credentials)",
        ),
        ("service/ns/web:wired", "Service web selects pods (app=web) that have its target ports"),
        ("configmap/ns/settings:applied", "ConfigMap settings exists as written"),
    ]


def test_odd_names_give_distinct_ids():
    assert len(derived(obj("Role", "a b"), obj("Role", "a+b"), obj("Role", "a-b"))) == 3


def test_what_is_left_to_the_server_is_not_demanded():
    criteria = derived(SERVICE, SETTINGS)
    assert criteria["service/ns/web:applied"].check.fields["spec"] == {"selector": {"app": "web"}}
    assert criteria["configmap/ns/settings:applied"].check.fields == {"data": {"type": ""}}


def test_no_secret_value_is_in_a_criterion():
    secret = obj("Secret", body="stringData: {password: hunter2}, data: {token: aHVudGVyMw==}")
    criteria = derived(secret, workload("env: [{name: DB_PASSWORD, value: hunter2-again}]"))
    assert criteria["secret/ns/it:applied"].text == "Secret it exists with the keys token and password"
    text = "".join(criterion.model_dump_json() for criterion in criteria.values())
    assert "hunter2" not in text
    assert "aHVudGVyMw" not in text


def test_replicas_belong_to_an_autoscaler_in_the_input_or_the_cluster():
    scaler = obj("HorizontalPodAutoscaler", body="spec: {scaleTargetRef: {kind: Deployment, name: web}}")
    web = workload(spec="replicas: 2")
    for criteria, kept in [
        (derived(web), True),
        (derived(web, scaler), False),
        (derived(web, objects=[scaler]), False),
    ]:
        assert ("replicas" in criteria["deployment/ns/web:applied"].check.fields["spec"]) == kept


def test_zero_replicas_and_cron_jobs_need_no_endpoints():
    criteria = derived(workload(spec="replicas: 0"), SERVICE)
    assert criteria["deployment/ns/web:healthy"].check.allow_zero
    assert "service/ns/web:healthy" not in criteria | derived(SERVICE, objects=[workload(kind="CronJob")])


def test_a_claim_that_waits_for_a_consumer_must_bind_only_when_it_has_one():
    late = [obj("StorageClass", "late", "volumeBindingMode: WaitForFirstConsumer")]
    claim = obj("PersistentVolumeClaim", body="spec: {storageClassName: late}")
    user = workload(pod="volumes: [{name: v, persistentVolumeClaim: {claimName: it}}]")
    assert "persistentvolumeclaim/ns/it:healthy" not in derived(claim, objects=late)
    assert "persistentvolumeclaim/ns/it:healthy" in derived(claim, user, objects=late)


@pytest.mark.parametrize(("field", "asked"), [("conditions", True), ("phase", True), ("lastSeen", False)])
def test_health_is_asked_only_of_a_status_that_could_tell(field, asked):
    schemas = {("x.io/v1", "Widget"): {"properties": {"status": {"properties": {field: {}}}}}}
    assert (
        "widget.x.io/ns/it:healthy" in derived(obj("Widget") | {"apiVersion": "x.io/v1"}, schemas=schemas)
    ) == asked


def test_readers_are_those_that_read_at_start():
    volumes = "volumes: [{name: v, configMap: {name: settings}}]"
    by_path = workload("volumeMounts: [{name: v, subPath: a}]", volumes, name="by-path")
    mounted = workload("volumeMounts: [{name: v}]", volumes, name="mounted")
    job = workload("envFrom: [{configMapRef: {name: settings}}]", kind="CronJob")
    [readers] = readers_by_config([Ref.of(SETTINGS)], [READER, by_path, mounted, job]).values()
    assert [reader.name for reader in readers] == ["web", "by-path", "mounted"]


def test_only_a_running_reader_must_restart():
    changed = [Ref.of(SETTINGS)]
    assert "deployment/ns/web:restarted" in derived(SETTINGS, objects=[READER], changed=changed)
    assert "deployment/ns/web:restarted" not in derived(SETTINGS, READER, changed=changed)


def test_scraping_is_asked_of_the_prometheus_that_selects_the_monitor():
    monitor = obj(
        "ServiceMonitor", body="spec: {selector: {matchLabels: {app: web}}, endpoints: [{port: http}]}"
    )
    server = obj("Prometheus", body="spec: {serviceMonitorSelector: {}}")
    key = "servicemonitor.monitoring.coreos.com/ns/it:scraped:http"
    check = derived(monitor, SERVICE, prometheuses=[server])[key].check
    assert (check.query, check.service) == (
        'up{namespace="ns",service="web",endpoint="http"}',
        "prometheus-operated",
    )
    assert key in derived(monitor, SERVICE, settings=CheckSettings(prometheus_url="http://prometheus"))
    assert key not in derived(monitor, SERVICE, prometheuses=[obj("Prometheus")])


def test_a_misshapen_object_is_bad_input():
    with pytest.raises(BadInput, match=r"f.yaml:1"):
        derived(obj("Secret", body="data: 5"))


async def test_facts_come_from_the_cluster(sandbox, namespace):
    def run(command):
        sandbox.kubectl(*command.split(), "-n", namespace)

    run("create configmap settings --from-literal=mode=old")
    run("create deployment web --image=nginx --replicas=0")
    run("set env deployment/web --from=configmap/settings")

    async def questions(changes):
        text = json.dumps(obj("ConfigMap", "settings", "data: {mode: new}", namespace=namespace))
        async with await connect(sandbox.kubeconfig) as api:
            reader = Reader(api)
            placed = await place(read_manifests({"f.json": text}), reader.kind, None, namespace)
            facts = await gather_facts(reader, placed, [placed[0].ref] * changes, CheckSettings())
            return [c.check.type for c in derive(placed, facts)]

    assert await questions(changes=False) == ["matches"]
    assert await questions(changes=True) == ["matches", "restarted"]


def test_nothing_is_asked_that_good_work_cannot_show():
    windows = workload(pod="nodeSelector: {kubernetes.io/os: windows}", kind="DaemonSet", name="win")
    assert not derived(windows)["daemonset/ns/win:healthy"].check.allow_zero
    assert derived(windows, workload(kind="DaemonSet"))["daemonset/ns/win:healthy"].check.allow_zero
    policy = obj("NetworkPolicy", body="spec: {podSelector: {matchLabels: {app: web}}}")
    assert "networkpolicy/ns/it:wired" in derived(policy, workload(kind="Job"))
    expiring = workload(kind="Job", spec="ttlSecondsAfterFinished: 0")
    assert "networkpolicy/ns/it:wired" not in derived(policy, expiring)


def test_service_without_a_workload_may_be_unused_but_not_harmed():
    check = derived(SERVICE, workload(labels="app: other"))["service/ns/web:healthy"].check
    assert check.allow_zero and not check.allows_zero_replicas()
    assert not derived(SERVICE, workload())["service/ns/web:healthy"].check.allow_zero


@pytest.mark.parametrize(
    ("name", "labels", "may_be_unused"),
    [
        ("orders", "app: operator", False),
        ("other", "app: operator", True),
        ("orders", "cluster: orders", True),
    ],
)
def test_service_needs_the_pods_that_an_operator_makes(name, labels, may_be_unused):
    service = obj("Service", "sql", "spec: {selector: {cluster: orders, role: primary}}")
    database = {
        "apiVersion": "example.com/v1",
        "kind": "Database",
        "metadata": {"name": name, "namespace": "ns"},
    }
    criteria = derived(service, database, workload(labels=labels))
    assert criteria["service/ns/sql:healthy"].check.allow_zero == may_be_unused
