import json
import os
import subprocess
import sys
from base64 import urlsafe_b64encode

import pytest
from aiohttp import web

from donegate.cluster import kubeconfig as kubeconfigs
from donegate.cluster.api import connect
from donegate.cluster.errors import Forbidden
from donegate.cluster.kubeconfig import pem, resolve_context
from donegate.errors import BadInput, Unavailable
from donegate.k8s.kinds import NAMESPACE, POD
from tests.cluster.objects import kubeconfig, serving

COUNTING_PLUGIN = """
import json, pathlib, sys
counter = pathlib.Path(sys.argv[1])
counter.write_text(counter.read_text() + "x" if counter.exists() else "x")
print(json.dumps({"status": {"token": counter.read_text(), "expirationTimestamp": sys.argv[2]}}))
"""


def plugin(script, *args):
    command = {"command": sys.executable, "args": ["-c", script, *map(str, args)]}
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", **command}}


@pytest.fixture
async def echo():
    """Answers with the credential that it was shown, unless that has been revoked."""

    async def handle(request):
        shown = request.headers.get("Authorization")
        handle.seen.append(shown)
        return web.json_response({"shown": shown}, status=401 if shown in handle.revoked else 200)

    handle.seen, handle.revoked = [], set()
    async with serving(handle) as handle.url:
        yield handle


async def shown(api):
    return (await api.request("GET", "/"))["shown"]


def test_the_first_file_chooses_the_context_as_in_kubectl(tmp_path, monkeypatch):
    (tmp_path / "empty").touch()
    paths = [kubeconfig(tmp_path / name, f"https://{name}.invalid", name=name) for name in ("dev", "prod")]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join([str(tmp_path / "empty"), *paths]))
    assert resolve_context().server == "https://dev.invalid"
    assert resolve_context(context="prod").server == "https://prod.invalid"
    with pytest.raises(BadInput, match="It has: dev, prod"):
        resolve_context(context="staging")


def test_a_missing_or_broken_kubeconfig_is_named_and_not_quoted(tmp_path):
    with pytest.raises(BadInput, match="no kubeconfig at"):
        resolve_context()
    (tmp_path / "config").write_text("users:\n- token: 'abc123secret\n")
    with pytest.raises(BadInput, match=r"config:\d is not a valid") as caught:
        resolve_context(str(tmp_path / "config"))
    assert "abc123" not in caught.value.message


async def test_switching_context_later_does_not_redirect(tmp_path, echo):
    async with await connect(kubeconfig(tmp_path / "config", echo.url, {"token": "first"})) as api:
        kubeconfig(tmp_path / "config", echo.url, {"token": "second"}, name="other")
        assert await shown(api) == "Bearer first"


async def test_an_expired_plugin_credential_is_renewed(tmp_path, echo):
    user = plugin(COUNTING_PLUGIN, tmp_path / "count", "2001-01-01T00:00:00Z")
    async with await connect(kubeconfig(tmp_path / "config", echo.url, user)) as api:
        assert [await shown(api), await shown(api)] == ["Bearer x", "Bearer xx"]


async def test_a_plugin_credential_is_kept_until_it_is_rejected(tmp_path, echo):
    user = plugin(COUNTING_PLUGIN, tmp_path / "count", "2999-01-01T00:00:00Z")
    async with await connect(kubeconfig(tmp_path / "config", echo.url, user)) as api:
        assert [await shown(api), await shown(api)] == ["Bearer x", "Bearer x"]
        echo.revoked.add("Bearer x")
        assert await shown(api) == "Bearer xx"


@pytest.mark.parametrize(
    ("script", "message"), [("exit('log in again')", "log in again"), ("print('{}')", "no credential")]
)
async def test_a_failing_plugin_is_never_anonymous(tmp_path, echo, script, message):
    async with await connect(kubeconfig(tmp_path / "config", echo.url, plugin(script))) as api:
        with pytest.raises(Unavailable, match=message):
            await shown(api)
    assert echo.seen == []


async def test_a_rotated_token_file_is_read_again(tmp_path, echo):
    (tmp_path / "token").write_text("old\n")
    async with await connect(kubeconfig(tmp_path / "config", echo.url, {"tokenFile": "token"})) as api:
        echo.revoked.add(await shown(api))
        (tmp_path / "token").write_text("new\n")
        assert await shown(api) == "Bearer new"


async def test_an_empty_token_file_is_never_anonymous(tmp_path, echo):
    (tmp_path / "token").touch()
    async with await connect(kubeconfig(tmp_path / "config", echo.url, {"tokenFile": "token"})) as api:
        with pytest.raises(BadInput, match="is empty"):
            await shown(api)
    assert echo.seen == []


async def test_an_oidc_provider_is_used_without_rewriting_the_file(tmp_path, echo):
    token = f"e30.{urlsafe_b64encode(b'{}').decode().rstrip('=')}.sig"
    path = kubeconfig(
        tmp_path / "config", echo.url, {"auth-provider": {"name": "oidc", "config": {"id-token": token}}}
    )
    written = (tmp_path / "config").read_text()
    async with await connect(path) as api:
        assert await shown(api) == f"Bearer {token}"
    assert (tmp_path / "config").read_text() == written


async def test_impersonation_is_honoured_and_forbidden_gives_the_rule(sandbox, tmp_path):
    admin = resolve_context(sandbox.kubeconfig)
    path = kubeconfig(tmp_path / "config", admin.server, admin.user | {"as": "nobody"}, cluster=admin.cluster)
    async with await connect(path) as api:
        with pytest.raises(Forbidden, match=r'Role in default: .*resources: \["pods"\], verbs: \["list"\]'):
            await api.list(POD, "default", None, None)


async def test_a_pod_uses_its_service_account(sandbox, namespace, tmp_path, monkeypatch):
    admin = resolve_context(sandbox.kubeconfig)
    (tmp_path / "token").write_text(sandbox.kubectl("create", "token", "default", "-n", namespace))
    (tmp_path / "ca.crt").write_bytes(pem(admin.cluster, "certificate-authority"))
    monkeypatch.setattr(kubeconfigs, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", admin.server.rpartition(":")[2])
    async with await connect() as api:
        with pytest.raises(Forbidden, match=f"serviceaccount:{namespace}:default"):
            await api.list(NAMESPACE, None, None, None)


async def test_an_untrusted_or_stopped_server_is_unavailable(sandbox, tmp_path):
    async with serving(None) as stopped:
        pass
    for server in (stopped, resolve_context(sandbox.kubeconfig).server):
        async with await connect(kubeconfig(tmp_path / "config", server)) as api:
            with pytest.raises(Unavailable, match="Cannot reach the cluster test"):
                await api.request("GET", "/version")


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("k8s.kinds, donegate.cluster.errors, donegate.tools.workspace", {"aiohttp", "yaml"}),
        ("cluster.reader", {"kubernetes"}),
    ],
)
def test_imports_stay_light(modules, heavy):
    script = f"import sys, json, donegate.{modules}; print(json.dumps([*sys.modules]))"
    assert not heavy & set(json.loads(subprocess.check_output([sys.executable, "-c", script])))
