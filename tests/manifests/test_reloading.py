"""A changed file needs a restart, unless the workload is known to reload it."""

import pytest

from donegate.core.objects import Ref
from donegate.manifests.derive import restart_criteria
from donegate.manifests.references import readers_by_config
from tests.checks.rollout import NEW, pod, workload
from tests.verify.support import ago, k8s_object, run_check, state

SITE = Ref(api_version="v1", kind="ConfigMap", namespace="shop", name="site")
MOUNT = {"volumeMounts": [{"name": "conf", "mountPath": "/etc/nginx"}]}
ENV = {"envFrom": [{"configMapRef": {"name": "site"}}]}


def spec(*sidecars, **main):
    volumes = [{"name": "conf", "configMap": {"name": "site"}}]
    return {"containers": [{"name": "main"} | MOUNT | main, *sidecars], "volumes": volumes}


@pytest.mark.parametrize(
    ("annotations", "pod_spec", "is_restarted", "mounted"),
    [
        ({}, spec(), True, [("ConfigMap/site",)]),
        ({}, spec(volumeMounts=[]), False, []),
        ({"donegate.io/reloads": "true"}, spec(), False, []),
        ({"donegate.io/reloads": "rules, site"}, spec(), False, []),
        ({"donegate.io/reloads": "rules"}, spec(), True, [("ConfigMap/site",)]),
        ({"donegate.io/reloads": "true"}, spec(**ENV), True, [()]),
        ({}, spec({"name": "side", "image": "example.com/configmap-reload:1"} | MOUNT), False, []),
        ({}, spec({"name": "reloader"}), True, [("ConfigMap/site",)]),
        ({}, spec({"name": "preload"} | MOUNT), True, [("ConfigMap/site",)]),
        ({"reloader.stakater.com/auto": "true"}, spec(), False, [("ConfigMap/site",)]),
        ({"secret.reloader.stakater.com/auto": "true"}, spec(), True, [("ConfigMap/site",)]),
    ],
)
def test_who_is_restarted_and_checked(annotations, pod_spec, is_restarted, mounted):
    web = workload(spec={"template": {"spec": pod_spec}})
    web["metadata"]["annotations"] = annotations
    assert bool(readers_by_config([SITE], [web], to_restart=True)) == is_restarted
    assert [criterion.check.mounted for criterion in restart_criteria([SITE], [web])] == mounted


@pytest.mark.parametrize(
    ("mounted", "written_ago", "expected"),
    [(["ConfigMap/site"], 60, "fail"), (["ConfigMap/site"], 700, "pass"), ([], 60, "pass")],
)
async def test_a_container_must_start_after_its_file_changed(mounted, written_ago, expected):
    write = {"time": ago(written_ago), "fieldsV1": {"f:data": {"f:a": {}}}}
    site = k8s_object("ConfigMap", "site", metadata={"managedFields": [write]}, data={"a": "b"})
    check = {"type": "restarted", "kind": "deploy", "name": "web", "mounted": mounted}
    assert state(await run_check(check, NEW, workload(), pod() | {"spec": spec()}, site)) == expected
