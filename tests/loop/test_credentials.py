"""No credential reaches a goal's log, its viewers or a model."""

import json

from donegate.bus import stored
from donegate.goal.scope import diff_of
from donegate.tools.workspace import snapshot_workspace
from tests.support.manifests import config_map, files, live, secret, text, workload
from tests.support.model_server import call


async def everything_published(stack, nats, goal):
    admin = await nats.bus("admin")
    events = [
        message.data.decode() async for message in stored.scan(admin, "GOALS", f"donegate.goal.{goal.id}.*")
    ]
    return "\n".join(events)


def everything_sent(model_server):
    return json.dumps([request.body for request in model_server.requests])


async def test_credentials_in_a_task_reach_neither_the_log_nor_a_model(
    agents, cast, nats, model_server, namespace
):
    task = """Is the database up? The password is swordfish. Try password: LEAK1x9 or token LEAK2abcdef.
        https://LEAK3abcdef@git.example.com/a.git postgres://app:a/LEAK4@db/app user@srv:LEAK5@host
        user:LEAK6@tcp(db)/x https://LEAK70a1b2c3d4e5@o1.ingest.sentry.io/42 https://example.com/b?sig=LEAK8x9z
        https://hooks.slack.com/services/T000/B000/LEAK9abcdef"""
    cast.planner(call("answer", text="It is."))
    goal = await agents.propose(task, namespace=namespace)
    assert goal.status == "answered" and "Is the database up?" in goal.opened.task
    seen = await everything_published(agents, nats, goal) + everything_sent(model_server)
    assert "LEAK" not in seen and "swordfish" not in seen


async def test_credentials_in_manifests_are_applied_but_never_shown(stack, nats, sandbox, namespace):
    names = ("DB_PASSWORD_PROD", "DBPASS", "STRIPE_KEY", "JWT_KEY", "API_KEYS")
    web = workload(
        env=[{"name": name, "value": f"LEAK-{name.lower()}"} for name in names],
        args=["sh", "-c", "mysql -uroot -pLEAK1 shop; curl -u admin:LEAK2 http://api"],
    )
    data = {
        "db-password": "LEAK3",
        "application.yml": "server:\n  port: 8080\ndb:\n  password: LEAK4\n",
        "redis.conf": "requirepass LEAK5\n",
        "plain": "it says LEAK6-in-a-Secret",
    }
    settings = config_map(metadata={"annotations": {"example.com/api-token": "LEAK7"}}, **data)
    goal = await stack.run(files=files(web, settings, secret(k="LEAK6-in-a-Secret")), namespace=namespace)
    assert goal.status == "complete"
    assert live(sandbox, namespace, "configmap/settings")["data"] == data
    seen = await everything_published(stack, nats, goal) + await stack.client.manifests(goal.id)
    assert "LEAK" not in seen and "port: 8080" in seen


async def test_a_secret_in_an_event_is_masked_when_events_are_read_first(
    agents, cast, sandbox, model_server, namespace
):
    event = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": "failed"},
        "involvedObject": {"apiVersion": "v1", "kind": "Pod", "name": "gone", "namespace": namespace},
        "type": "Warning",
        "reason": "Failed",
        "message": "the server refused quiet meadow lantern",
    }
    sandbox.kubectl("create", "-n", namespace, "-f-", input=text(secret(k="quiet meadow lantern"), event))
    cast.planner(call("get", kind="events"), call("answer", text="It was refused."))
    await agents.propose("What happened?", namespace=namespace)
    assert "the server refused <masked>" in cast.heard_by("planner")[1]
    assert "meadow" not in everything_sent(model_server)


async def test_one_goals_secret_changes_nothing_in_another_goal(stack, namespace):
    values = {"CLIENT_ID": "payments-api", "greeting": "good morning, Berlin"}
    first = await stack.run(files=files(secret(**values), workload("payments-api")), namespace=namespace)
    assert f"Deployment {namespace}/payments-api" in diff_of(first.latest.changes)
    second = await stack.propose(
        files=files(config_map("payments-api", a=values["greeting"])), namespace=namespace
    )
    diff = diff_of(second.latest.changes)
    assert f"ConfigMap {namespace}/payments-api" in diff and values["greeting"] in diff


async def test_a_name_stays_even_if_it_is_also_a_password(stack, namespace):
    goal = await stack.run(
        files=files(secret(password="orders-api"), workload("orders-api")), namespace=namespace
    )
    diff = diff_of(goal.latest.changes)
    assert f"Deployment {namespace}/orders-api" in diff and "name: orders-api" in diff
    assert all(
        "<masked>" not in one.text + one.reason for one in goal.completion.criteria if "orders" in one.id
    )


def test_a_workspace_leaves_out_credential_files_and_masks_the_rest(tmp_path):
    cluster = {"name": "a", "cluster": {"server": "https://example.com"}}
    users = [{"name": "a", "user": {"token": "LEAK1"}}]
    contents = {
        "ops/prod.yaml": text({"apiVersion": "v1", "kind": "Config", "clusters": [cluster], "users": users}),
        "ops/access": json.dumps({"kind": "Config", "clusters": [cluster], "users": users}),
        "dockerconfig.json": json.dumps({"auths": {"example.com": {"auth": "LEAK2YWJjOmRlZg=="}}}),
        "secrets/db.txt": "LEAK3\n",
        "tls.txt": "-----BEGIN " + "PRIVATE KEY-----\nLEAK4abcdefghijklmnop\n-----END PRIVATE KEY-----\n",
        "kustomization.yaml": "secretGenerator:\n- name: db\n  literals:\n  - anything=LEAK5\n",
        "app.yaml": text(secret(k="LEAK6"), config_map(replicas="4")),
        "README.md": "Add your clusters, their server and users to a kubeconfig.\n",
    }
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    snapshot = snapshot_workspace(tmp_path)
    assert list(snapshot) == ["README.md", "app.yaml", "kustomization.yaml"]
    assert "LEAK" not in json.dumps(snapshot)
    assert "anything=" in snapshot["kustomization.yaml"] and "replicas: '4'" in snapshot["app.yaml"]
