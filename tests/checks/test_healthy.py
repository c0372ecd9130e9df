import pytest

from donegate.checks.context import Baseline, GoalContext
from tests.checks.rollout import NEW, OLD, WEB, crashed, pod, workload
from tests.verify.support import ago, k8s_object, run_check, state


def backing_off(restarts, reason="CrashLoopBackOff", ran_for=1, **more):
    waiting = {"waiting": {"reason": reason}}
    return pod(ready_for=None, restartCount=restarts, state=waiting, lastState=crashed(ran_for, 20), **more)


def starting(name, age):
    return pod(name, None, None, metadata={"creationTimestamp": ago(age)})


def unpullable(message, **more):
    return pod(ready_for=None, state={"waiting": {"reason": "ErrImagePull", "message": message}}, **more)


def unschedulable(seconds):
    scheduled = {"type": "PodScheduled", "reason": "Unschedulable", "lastTransitionTime": ago(seconds)}
    return pod(status={"phase": "Pending", "conditions": [scheduled], "containerStatuses": []})


def event(reason):
    return k8s_object("Event", "e", reason=reason, involvedObject={"uid": "Pod-a"})


def deployments():
    """Built anew for each test, since the objects' ages count from now."""
    return {
        "settled": ("pass", workload(), pod()),
        "stale status": ("waiting", workload(observedGeneration=1), pod()),
        "inside the window": ("waiting", workload(), pod(ready_for=1)),
        "only old pods": ("waiting", workload(), pod(owner=OLD)),
        "old pods cover a bad image": ("fail", workload(), pod("b", OLD), unpullable("not found")),
        "registry is busy": (
            "waiting",
            workload(),
            unpullable("toomanyrequests", metadata={"creationTimestamp": ago(5)}),
        ),
        "zero of zero": ("fail", workload(replicas=0), pod(owner=None)),
        "terminating": (
            "pass",
            workload(),
            pod(),
            pod("b", OLD, None, metadata={"deletionTimestamp": ago(1)}),
        ),
        "evicted": ("pass", workload(), pod(), pod("b", ready_for=None, status={"phase": "Failed"})),
        "a stranger with its labels": ("pass", workload(), pod(), pod("b", None, None)),
        "one crash": ("waiting", workload(), backing_off(0)),
        "two crashes": ("waiting", workload(), backing_off(1)),
        "three quick crashes": ("waiting", workload(), backing_off(2)),
        "three slow crashes": ("fail", workload(), backing_off(2, ran_for=12)),
        "crash loop": ("fail", workload(), backing_off(3)),
        "its database is starting": ("waiting", workload(), backing_off(3), starting("db", 60)),
        "a neighbour never started": ("fail", workload(), backing_off(3), starting("db", 600)),
        "its database is only just ready": ("waiting", workload(), backing_off(3), pod("db", None, 30)),
        "its database just came up": ("waiting", workload(), backing_off(3), pod("db", None, 5)),
        "not yet twice its last run": ("waiting", workload(), pod(ready_for=50, lastState=crashed(30, 50))),
        "twice its last run": ("pass", workload(), pod(ready_for=70, lastState=crashed(30, 70))),
        "past the cap": ("pass", workload(), pod(ready_for=130, lastState=crashed(500, 130))),
        "just unschedulable": ("waiting", workload(), unschedulable(2), event("FailedScheduling")),
        "long unschedulable": ("fail", workload(), unschedulable(90), event("FailedScheduling")),
        "a node is on its way": ("waiting", workload(), unschedulable(90), event("TriggeredScaleUp")),
    }


@pytest.mark.parametrize("name", deployments())
async def test_deployment(name):
    expected, *objects = deployments()[name]
    assert state(await run_check(WEB, OLD, NEW, *objects)) == expected


async def test_stable_for_overrides_the_window_both_ways():
    objects = (NEW, workload(), pod(ready_for=50, lastState=crashed(30, 50)))
    assert state(await run_check(WEB | {"stable_for": 0}, *objects)) == "pass"
    assert state(await run_check(WEB | {"stable_for": "1h"}, NEW, workload(), pod())) == "waiting"


async def test_a_crash_at_approval_lengthens_the_window_for_new_pods():
    context = GoalContext(Baseline(crashes={"apps/Deployment/shop/web": 40}))
    assert state(await run_check(WEB, NEW, workload(), pod(ready_for=30), context=context)) == "waiting"


async def test_zero_is_healthy_where_it_was_asked_for():
    assert (
        state(await run_check(WEB | {"allow_zero": True}, NEW, workload(replicas=0), pod(owner=None)))
        == "pass"
    )


@pytest.mark.parametrize(
    ("expected", "strategy", "make"),
    [
        ("waiting", {}, pod),
        ("fail", {"type": "OnDelete"}, pod),
        ("pass", {"rollingUpdate": {"partition": 1}}, pod),
        ("fail", {}, lambda name, **more: backing_off(0, "ImagePullBackOff", name=name, **more)),
    ],
)
async def test_a_stateful_set_with_a_pod_of_the_old_template(expected, strategy, make):
    owner = workload(
        "StatefulSet", spec={"updateStrategy": strategy}, updateRevision="new", updatedReplicas=0
    )
    old = make("web-0", owner=owner, labels={"controller-revision-hash": "old"})
    assert state(await run_check(WEB | {"kind": "sts"}, owner, old)) == expected


async def test_selection_rules():
    pods = (pod(), pod("b", ready_for=None), pod("c", metadata={"deletionTimestamp": ago(1)}))
    check = {"type": "healthy", "kind": "pods", "selector": "app=web"}
    assert state(await run_check(check, *pods)) == "waiting"
    assert state(await run_check(check | {"match": "any", "count": 2}, *pods)) == "pass"
    assert "2 match, not 3" in (await run_check(check | {"match": "any", "count": 3}, *pods)).reason
    assert state(await run_check(check | {"selector": "app=other"}, *pods)) == "fail"


async def test_cron_job_health_follows_the_latest_job_of_its_current_template():
    def template(image):
        return {"template": {"spec": {"containers": [{"image": image}]}}}

    def cron(image):
        spec = {"jobTemplate": {"spec": template(image)}}
        return k8s_object("CronJob", "report", "batch/v1", spec=spec, status={"lastScheduleTime": ago(5)})

    failure = {"conditions": [{"type": "Failed", "status": "True"}]}
    run = k8s_object("Job", "report-1", "batch/v1", owner=cron("a"), spec=template("a"), status=failure)
    check = {"type": "healthy", "kind": "cj", "name": "report"}
    assert state(await run_check(check, cron("a"), run)) == "fail"
    assert state(await run_check(check, cron("b"), run)) == "pass"


@pytest.mark.parametrize(("mood", "expected"), [("fine", "pass"), ("lost", "fail"), ("busy", "waiting")])
async def test_a_users_own_rule(mood, expected):
    rule = {"healthy": "self.status.mood == 'fine'", "broken": "self.status.mood == 'lost'"}
    widget = k8s_object("Widget", "w", "example.com/v1", status={"mood": mood})
    check = {"type": "healthy", "kind": "widgets", "name": "w"}
    assert state(await run_check(check, widget, health_rules={"Widget.example.com": rule})) == expected


async def test_what_cannot_be_told_is_unknown():
    check = {"type": "healthy", "kind": "cm", "name": "c"}
    assert state(await run_check(check, k8s_object("ConfigMap", "c"))) == "unknown"
    assert (
        state(
            await run_check({"type": "absent", "kind": "Service", "name": "c"}, k8s_object("ConfigMap", "c"))
        )
        == "unknown"
    )


async def test_an_object_without_a_namespace_is_in_the_dumps():
    claim = k8s_object("PersistentVolumeClaim", "c", metadata={"namespace": None}, status={"phase": "Bound"})
    assert state(await run_check({"type": "healthy", "kind": "pvc", "name": "c"}, claim, pod())) == "pass"


@pytest.mark.parametrize(("status", "expected"), [({"active": 1}, "pass"), ({"failed": 2}, "waiting")])
async def test_a_cron_job_whose_run_is_retrying_has_not_passed(status, expected):
    cron = k8s_object("CronJob", "report", "batch/v1", spec={}, status={"lastScheduleTime": ago(5)})
    run = k8s_object("Job", "report-1", "batch/v1", owner=cron, spec={}, status=status)
    assert state(await run_check({"type": "healthy", "kind": "cj", "name": "report"}, cron, run)) == expected


@pytest.mark.parametrize(("served", "expected"), [("v1beta1", "pass"), ("v1beta2.custom", "waiting")])
async def test_an_autoscaler_is_not_blamed_for_a_missing_metrics_adapter(served, expected):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    status = {"conditions": [{"type": "ScalingActive", "status": "False", "reason": "FailedGetPodsMetric"}]}
    scaler = k8s_object(
        "HorizontalPodAutoscaler", "web", "autoscaling/v2", spec={"scaleTargetRef": target}, status=status
    )
    name = f"{served}.metrics.k8s.io"
    api = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": name}}
    outcome = await run_check(WEB | {"kind": "hpa"}, scaler, workload(), api)
    assert state(outcome) == expected
    assert [found.rule for found in outcome.warnings] == ["healthy/hpa-metrics"] * (expected == "pass")
