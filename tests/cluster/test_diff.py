from donegate.core.objects import MASK
from donegate_worker.apply.diff import object_diff
from tests.cluster.objects import deployment, obj


def changed_lines(before, after):
    return [line for line in object_diff(before, after).splitlines()[2:] if line[0] in "+-"]


def test_status_and_server_noise_are_no_change():
    live = deployment("a") | {"status": {"replicas": 1}}
    live["metadata"] |= {"resourceVersion": "7", "annotations": {"deployment.kubernetes.io/revision": "2"}}
    assert object_diff(live, deployment("a")) == object_diff(None, None) == ""


def test_changes_creations_and_deletions():
    assert changed_lines(deployment("a"), deployment("a", replicas=2)) == ["-  replicas: 0", "+  replicas: 2"]
    assert object_diff(None, deployment("a")).startswith("--- /dev/null\n+++ Deployment a/web\n")
    assert {line[0] for line in changed_lines(deployment("a"), None)} == {"-"}


def test_a_secret_shows_which_key_changes_and_no_value():
    before = obj("Secret", "s", data={"same": "MQ==", "other": "MQ=="})
    after = obj("Secret", "s", stringData={"same": "1", "other": "2"})
    assert changed_lines(before, after) == [f"-  other: {MASK}", f"+  other: {MASK} (changed)"]


def test_a_changed_env_password_shows_too():
    before, after = (deployment("a", env=[{"name": "PASSWORD", "value": value}]) for value in "12")
    assert changed_lines(before, after)[1].endswith(f"value: {MASK} (changed)")
