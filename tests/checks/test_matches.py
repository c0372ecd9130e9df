import json

import pytest

from donegate.checks.types.matches import matches
from donegate.core.objects import MASK
from tests.verify.support import k8s_object, run_check


def pod(**container):
    return {"containers": [{"name": "main", **container}]}


def judge(wanted, live, kind="Pod", api_version="v1"):
    return matches(
        {"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}, "spec": live}, {"spec": wanted}
    )


def env(**values):
    return pod(env=[{"name": name, "value": value} for name, value in values.items()])


SAME = {
    "defaults": (pod(), pod(imagePullPolicy="Always")),
    "quantities": (
        pod(resources={"limits": {"cpu": 0.5, "memory": "1024Mi"}}),
        pod(resources={"limits": {"cpu": "500m", "memory": "1Gi"}}),
    ),
    "rounded": (pod(resources={"limits": {"cpu": "0.1m"}}), pod(resources={"limits": {"cpu": "1m"}})),
    "omitted zeros": ({"hostNetwork": False, "nodeSelector": {}, "tolerations": [], "hostname": ""}, {}),
    "sidecar": (pod(), {"containers": [{"name": "proxy"}, {"name": "main"}]}),
    "variables in any order": (env(A="1", B="2"), env(B="2", C="3", A="1")),
    "default protocol": (
        pod(ports=[{"containerPort": 53}]),
        pod(ports=[{"containerPort": 53, "protocol": "TCP"}]),
    ),
    "int or string": ({"maxSurge": "1"}, {"maxSurge": 1}),
    "added tolerations": ({"tolerations": [{"key": "b"}]}, {"tolerations": [{"key": "a"}, {"key": "b"}]}),
    "masked": (env(PASSWORD=MASK), env(PASSWORD="anything")),
    "masked within": (env(URL=f"db://u:{MASK}@host"), env(URL=f"db://u:{MASK}@host")),
    "unset": ({"hostname": None}, {}),
}
DIFFERENT = {
    "stale argument": (pod(args=["a"]), pod(args=["a", "--debug"])),
    "argument order": (pod(args=["a", "b"]), pod(args=["b", "a"])),
    "no arguments": (pod(args=[]), pod(args=["a"])),
    "text that looks like a quantity": (env(SIZE="1Gi"), env(SIZE="1024Mi")),
    "false that is not the default": ({"automountServiceAccountToken": False}, {}),
    "zero that is a choice": (pod(securityContext={"runAsUser": 0}), pod()),
    "true is not 1": ({"priority": True}, {"priority": 1}),
    "other protocol": (
        pod(ports=[{"containerPort": 53}]),
        pod(ports=[{"containerPort": 53, "protocol": "UDP"}]),
    ),
    "the last variable wins": (
        env(A="1"),
        pod(env=[{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]),
    ),
    "narrower selector": ({"selector": {"app": "a"}}, {"selector": {"app": "a", "track": "old"}}),
    "other volume": (
        {"volumes": [{"name": "v", "emptyDir": {}}]},
        {"volumes": [{"name": "v", "hostPath": {}}]},
    ),
    "masked but absent": (env(PASSWORD=MASK), pod(env=[{"name": "PASSWORD"}])),
    "masked, on another host": (env(URL=f"db://u:{MASK}@new"), env(URL=f"db://u:{MASK}@old")),
    "still set": ({"hostname": None}, {"hostname": "h"}),
}


@pytest.mark.parametrize("name", SAME)
def test_values_normalized_by_the_server_match(name):
    assert judge(*SAME[name]).state == "ok"


@pytest.mark.parametrize("name", DIFFERENT)
def test_real_difference_fails(name):
    assert judge(*DIFFERENT[name]).state == "broken"


@pytest.mark.parametrize(
    ("wanted", "live"),
    [
        ({"podSelector": {}}, {"podSelector": {"matchLabels": {"app": "a"}}}),
        ({"ingress": [{}]}, {"ingress": [{"ports": [{"port": 80}]}]}),
        ({"ingress": []}, {"ingress": [{}]}),
        ({"ingress": [{"ports": [{"port": 80}]}]}, {"ingress": [{"ports": [{"port": 80}, {"port": 22}]}]}),
    ],
)
def test_a_policy_with_leftovers_is_another_policy(wanted, live):
    assert judge(wanted, live, "NetworkPolicy", "networking.k8s.io/v1").state == "broken"


def test_a_custom_resource_keeps_its_zero_values():
    assert judge({"paused": False}, {}, "Widget", "example.com/v1").state == "broken"


def test_a_finding_has_field_wanted_and_found():
    [finding] = judge(pod(image="web:2"), pod(image="web:1")).findings
    assert (finding.field, finding.wanted, finding.found) == (
        "spec.containers[main].image",
        '"web:2"',
        '"web:1"',
    )


def test_a_secret_is_matched_by_its_keys_and_no_value_is_repeated():
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"token": MASK}}
    assert "not compared" in matches(secret, {"stringData": {"token": MASK}}).notes[0]
    stated = matches(secret, {"stringData": {"token": "hunter2"}})
    assert (stated.state, "hunter2" in repr(stated)) == ("unknown", False)
    assert judge(env(PASSWORD="hunter2"), env(PASSWORD=MASK)).state == "unknown"
    lacking = matches(secret, {"stringData": {"other": "hunter2"}})
    assert lacking.state == "broken"
    assert "hunter2" not in repr(lacking)


async def as_written(live, fields):
    check = {"type": "matches", "kind": live["kind"], "name": "web", "fields": fields, "exact": True}
    outcome = await run_check(check, live)
    return outcome.outcome, [one.rule for one in outcome.warnings]


@pytest.mark.parametrize(("manager", "outcome"), [("argocd-controller", "pass"), ("kubectl-label", "fail")])
async def test_only_argo_cd_may_overwrite_the_instance_label(manager, outcome):
    label = "app.kubernetes.io/instance"
    entry = {"manager": manager, "fieldsV1": {"f:metadata": {"f:labels": {f"f:{label}": {}}}}}
    live = k8s_object("ConfigMap", "web", labels={label: "shop-prod"}, metadata={"managedFields": [entry]})
    assert await as_written(live, {"metadata": {"labels": {label: "web"}}}) == (outcome, [])


@pytest.mark.parametrize(("wanted", "outcome"), [("0.01", "pass"), ("20m", "fail")])
async def test_autopilots_annotation_explains_a_raised_request(wanted, outcome):
    def spec(cpu, *tolerations):
        inner = pod(resources={"requests": {"cpu": cpu}}) | {
            "tolerations": [{"key": key} for key in tolerations]
        }
        return {"template": {"spec": inner}}

    record = {"input": pod(requests={"cpu": "10m"}), "output": pod(requests={"cpu": "250m"})}
    metadata = {"annotations": {"autopilot.gke.io/resource-adjustment": json.dumps(record)}}
    live = k8s_object("Deployment", "web", "apps/v1", metadata=metadata, spec=spec("250m", "spot", "arch"))
    assert await as_written(live, {"spec": spec(wanted, "spot")}) == (outcome, ["matches/tolerations"])


@pytest.mark.parametrize(
    ("manager", "expected"), [("controller", "pass"), ("helm", "fail"), ("kubectl-edit", "fail")]
)
async def test_controller_may_fill_in_an_empty_key(manager, expected):
    owned = {"manager": manager, "operation": "Update", "fieldsV1": {"f:data": {"f:state": {}}}}
    live = k8s_object("ConfigMap", "lock", metadata={"managedFields": [owned]}, data={"state": "taken"})
    check = {
        "type": "matches",
        "kind": "ConfigMap",
        "name": "lock",
        "fields": {"data": {"state": ""}},
        "exact": True,
    }
    assert (await run_check(check, live)).outcome == expected
