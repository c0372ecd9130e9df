"""Masking an object neither blinds a check nor fails good work, and a failed check quotes no Secret."""

import json

import pytest

from donegate.cluster.api import connect
from donegate.cluster.reader import Reader
from donegate.core.masking.known import masking_scope
from donegate.core.masking.objects import mask
from donegate.core.masking.text import mask_text
from donegate.criteria.criterion import Criterion
from donegate_grader.evidence import gather
from tests.support.manifests import secret, text
from tests.support.stack import donegate
from tests.verify.support import apply, deployment, k8s_object, run_check, service

COPIED = "quiet meadow lantern"


@pytest.fixture
def copied(sandbox, namespace):
    """A Secret's value in plainly named fields. In `long`, it stands where a quotation is cut short."""
    data = {"greeting": COPIED, "long": "x " * 92 + COPIED}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": data}
    apply(sandbox, namespace, secret(word=COPIED), settings)
    return {"kind": "ConfigMap", "name": "settings"}


async def test_a_failed_check_does_not_quote_a_copy_of_a_secret(sandbox, namespace, copied, tmp_path):
    checks = [
        {"type": "matches", "fields": {"data": {"greeting": "hello"}}},
        {"type": "expr", "expect": "self.data.long == 'hello'"},
    ]
    listed = [{"id": one["type"], "text": "It greets", "check": one | copied} for one in checks]
    (tmp_path / "rubric.yaml").write_text(text({"criteria": listed}))
    done = await donegate(
        *("verify", "rubric.yaml", "-n", namespace, "--junit", "junit.xml"),
        cwd=tmp_path,
        KUBECONFIG=sandbox.grader_kubeconfig,
        DONEGATE_ARRIVAL_GRACE="1",
    )
    report = (tmp_path / "junit.xml").read_text()
    assert report.count("<failure") == 2
    assert "quiet" not in report + str(done)


async def test_a_jury_is_not_shown_a_copy_of_a_secret(sandbox, namespace, copied):
    criterion = Criterion(id="kind", text="It is kind", evidence=[copied | {"namespace": namespace}])
    async with await connect(sandbox.grader_kubeconfig) as api:
        with masking_scope():
            case = await gather([criterion], Reader(api), {}, [])
    [exhibit] = case.evidence["kind"]
    assert "greeting: <masked>" in exhibit.text and "meadow" not in exhibit.text


@pytest.mark.parametrize(
    "query",
    [
        "job:token_requests:rate5m > 5",
        "api_key:requests:rate5m > 5",
        'rate(login_failures_total{job="auth"}[5m]) / on(job) job:login_total:rate5m > 0.1',
        'sum by (api_key) (rate(requests{token="k3x9q7w2m5",secret!=""}[5m]))',
    ],
)
@pytest.mark.parametrize(("ending", "expected"), [("", "pass"), (" +", "fail")])
async def test_queries_about_credentials_are_validated(query, ending, expected):
    rules = f"groups:\n- name: auth\n  rules:\n  - alert: Busy\n    expr: {query}{ending}\n"
    panel = {"type": "stat", "targets": [{"expr": query + ending}]}
    dashboard = json.dumps({"title": "Auth", "panels": [panel]})
    for data in ({"rules.yaml": rules}, {"auth.json": dashboard}):
        check = {"type": "valid", "kind": "ConfigMap", "name": "auth"}
        assert (await run_check(check, k8s_object("ConfigMap", "auth", data=data))).outcome == expected


async def test_a_query_that_masking_broke_is_not_called_invalid():
    rules = "groups:\n- name: auth\n  rules:\n  - alert: Busy\n    expr: db_password:k3x9q7w2m5 > 1\n"
    check = {"type": "valid", "kind": "ConfigMap", "name": "auth"}
    assert (
        await run_check(check, k8s_object("ConfigMap", "auth", data={"rules.yaml": rules}))
    ).outcome == "unknown"


@pytest.mark.parametrize("login", ["app:s3cretPass", "app:password", "auth:Xk39fQz2", ":mysecret1"])
@pytest.mark.parametrize(("port", "expected"), [(5432, "pass"), (5433, "fail")])
@pytest.mark.parametrize("in_file", [False, True])
async def test_the_address_in_a_url_with_a_password_is_checked(login, port, expected, in_file):
    url = f"postgres://{login}@db:{port}/shop"
    settings = k8s_object("ConfigMap", "settings", data={"app.yaml": f"url: {url}\n"})
    spec = deployment("web", env=[{"name": "DATABASE_URL", "value": url}])["spec"]
    if in_file:
        spec = deployment("web", volumeMounts=[{"name": "settings", "mountPath": "/etc/app"}])["spec"]
        spec["template"]["spec"]["volumes"] = [{"name": "settings", "configMap": {"name": "settings"}}]
    web = k8s_object("Deployment", "web", "apps/v1", spec=spec)
    database = k8s_object("Service", "db", spec=service("db", 5432)["spec"])
    check = {"type": "dependencies", "kind": "Deployment", "name": "web"}
    assert (await run_check(check, web, database, settings)).outcome == expected
    assert f":<masked>@db:{port}/shop" in mask(settings)["data"]["app.yaml"]


@pytest.mark.parametrize(
    ("live", "expected"),
    [
        ("password: k3x9q7w2m5\nport: 80\n", "pass"),
        ("password: k3x9q7w2m5\nport: 81\n", "fail"),
        ("password: k3x9q7w2m5\ndebug: true\nport: 80\n", "fail"),
    ],
)
async def test_a_line_that_drifts_beside_a_password_is_seen(live, expected):
    fields = {"data": {"app.yaml": "password: <masked>\nport: 80\n"}}
    check = {"type": "matches", "kind": "ConfigMap", "name": "app", "fields": fields}
    assert (
        await run_check(check, k8s_object("ConfigMap", "app", data={"app.yaml": live}))
    ).outcome == expected


@pytest.mark.parametrize(
    ("sentence", "value"),
    [
        ("Use `{}` as the password when you connect", "swordfish"),
        ('Use "{}" as the admin password', "correct horse battery"),
        ("Use '{}' for the password.", "hunter2"),
        ("`{}` is the password", "sunshine"),
    ],
)
def test_a_password_may_come_before_the_word(sentence, value):
    assert mask_text(sentence.format(value)) == sentence.format("<masked>")


@pytest.mark.parametrize(
    "sentence",
    [
        "Use `db-creds` as the password secret",
        "Use `DB_PASSWORD` as the password variable",
        "Use `postgres-auth` for the password",
    ],
)
def test_the_place_where_a_password_is_kept_stays(sentence):
    assert mask_text(sentence) == sentence
