"""What a ready pod has yet to show: failing liveness probes, and crashes that its node reports late."""

import pytest

from tests.checks.rollout import NEW, WEB, crashed, pod, workload
from tests.verify.support import ago, k8s_object, run_check, state


@pytest.mark.parametrize(
    ("message", "seconds_ago", "expected"),
    [
        ("Liveness probe failed: 404", 2, "waiting"),
        ("Liveness probe failed: 404", 40, "pass"),
        ("Container main failed liveness probe, will be restarted", 40, "waiting"),
        ("Liveness probe failed: 404", 65, "pass"),
        ("Readiness probe failed: 503", 2, "pass"),
    ],
)
async def test_a_ready_pod_whose_liveness_probe_fails(message, seconds_ago, expected):
    probed = pod(ready_for=60) | {"spec": {"containers": [{"name": "main", "livenessProbe": {"exec": {}}}]}}
    about = {"uid": "Pod-a", "fieldPath": "spec.containers{main}"}
    warning = k8s_object("Event", "e", involvedObject=about, message=message, lastTimestamp=ago(seconds_ago))
    assert state(await run_check(WEB, NEW, workload(), probed, warning)) == expected


@pytest.mark.parametrize(
    ("last_run", "ready_for", "readiness", "check", "expected"),
    [
        (15, 50, None, {}, "waiting"),
        (15, 100, None, {}, "pass"),
        (330, 200, None, {}, "waiting"),
        (330, 200, {"exec": {}}, {}, "pass"),
        (15, 50, None, {"stable_for": 5}, "pass"),
    ],
)
async def test_a_container_that_its_liveness_probe_killed(last_run, ready_for, readiness, check, expected):
    container = {"name": "main", "livenessProbe": {"exec": {}}, "readinessProbe": readiness}
    probed = pod(ready_for=ready_for, lastState=crashed(last_run, ready_for + 1))
    probed["spec"] = {"containers": [container]}
    about = {"uid": "Pod-a", "fieldPath": "spec.containers{main}"}
    kill = k8s_object(
        "Event", "e", involvedObject=about, message="failed liveness probe", lastTimestamp=ago(ready_for + 2)
    )
    assert state(await run_check(WEB | check, NEW, workload(), probed, kill)) == expected


async def test_a_node_whose_clock_is_behind_does_not_skip_the_first_liveness_probe():
    container = {"name": "main", "livenessProbe": {"exec": {}, "initialDelaySeconds": 30}}
    young = pod(ready_for=75, metadata={"creationTimestamp": ago(15)}) | {"spec": {"containers": [container]}}
    assert state(await run_check(WEB, NEW, workload(), young)) == "waiting"


@pytest.mark.parametrize(
    ("delay", "readiness", "ready_for", "check", "expected"),
    [
        (60, "/ready", 45, {}, "waiting"),
        (60, "/ready", 90, {}, "pass"),
        (60, "/alive", 45, {}, "pass"),
        (60, "/ready", 15, {"stable_for": 5}, "pass"),
        (300, "/ready", 45, {}, "pass"),
    ],
)
async def test_a_delayed_liveness_probe_is_waited_for(delay, readiness, ready_for, check, expected):
    container = {
        "name": "main",
        "livenessProbe": {"httpGet": {"path": "/alive"}, "initialDelaySeconds": delay},
        "readinessProbe": {"httpGet": {"path": readiness}},
    }
    probed = pod(ready_for=ready_for) | {"spec": {"containers": [container]}}
    outcome = await run_check(WEB | check, NEW, workload(), probed)
    assert (state(outcome), bool(outcome.notes)) == (expected, delay == 300)


@pytest.mark.parametrize(("ready_for", "expected"), [(12, "waiting"), (30, "pass")])
async def test_a_liveness_probe_that_would_kill_soon_is_waited_out_without_events(ready_for, expected):
    container = {"name": "main", "livenessProbe": {"exec": {}, "periodSeconds": 2, "failureThreshold": 7}}
    probed = pod(ready_for=ready_for) | {"spec": {"containers": [container]}}
    assert state(await run_check(WEB, NEW, workload(), probed, stability_window=1)) == expected


def written(seconds_ago, field="containerStatuses"):
    return {"managedFields": [{"time": ago(seconds_ago), "fieldsV1": {"f:status": {f"f:{field}": {}}}}]}


@pytest.mark.parametrize(
    ("ready_for", "write", "check", "expected"),
    [
        (45, [44], {}, "pass"),
        (45, [1], {}, "waiting"),
        (40, [30], {}, "waiting"),
        (52, [42], {}, "waiting"),
        (75, [65], {}, "pass"),
        (125, [95], {}, "pass"),
        (15, [1], {"stable_for": 5}, "waiting"),
        (15, [1], {"stable_for": 0}, "pass"),
        (45, [1, "conditions"], {}, "pass"),
        (3600, [1], {}, "pass"),
    ],
)
async def test_a_node_that_reported_late_gets_time_to_report_a_crash(ready_for, write, check, expected):
    late = pod(ready_for=ready_for, metadata=written(*write))
    assert state(await run_check(WEB | check, NEW, workload(), late)) == expected


async def test_a_debugging_container_is_no_sign_of_a_late_node():
    debugger = {"name": "debugger", "state": {"running": {"startedAt": ago(1)}}}
    debugged = pod(ready_for=150, metadata=written(1), status={"ephemeralContainerStatuses": [debugger]})
    assert state(await run_check(WEB, NEW, workload(), debugged)) == "pass"


async def test_a_node_that_reported_late_gets_time_to_report_a_failed_liveness_probe():
    container = {"name": "main", "livenessProbe": {"exec": {}, "periodSeconds": 2, "failureThreshold": 7}}
    late = pod(ready_for=52, metadata=written(42)) | {"spec": {"containers": [container]}}
    assert "liveness probe" in (await run_check(WEB, NEW, workload(), late)).reason


async def test_a_sidecars_liveness_probe_counts():
    running = {"name": "side", "ready": True, "state": {"running": {"startedAt": ago(60)}}}
    probed = pod(ready_for=60, status={"initContainerStatuses": [running]})
    probed["spec"] = {"initContainers": [{"name": "side", "livenessProbe": {"exec": {}}}]}
    about = {"uid": "Pod-a", "fieldPath": "spec.initContainers{side}"}
    warning = k8s_object(
        "Event", "e", involvedObject=about, message="Liveness probe failed", lastTimestamp=ago(1)
    )
    assert state(await run_check(WEB, NEW, workload(), probed, warning)) == "waiting"


async def test_a_more_patient_readiness_probe_does_not_prove_the_liveness_probe():
    probes = {
        "livenessProbe": {"exec": {}, "initialDelaySeconds": 45},
        "readinessProbe": {"exec": {}, "timeoutSeconds": 5},
    }
    probed = pod(ready_for=15) | {"spec": {"containers": [{"name": "main", **probes}]}}
    assert state(await run_check(WEB, NEW, workload(), probed)) == "waiting"
