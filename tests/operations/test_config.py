"""`donegate bus config`, `provision` and `wait`, and the ways to sign in."""

import json
import os
import stat
import tomllib
from base64 import b32encode, urlsafe_b64encode
from binascii import crc_hqx
from contextlib import AsyncExitStack
from types import SimpleNamespace

import nkeys
import pytest

from donegate.bus.accounts import users
from donegate.bus.connection import Bus
from donegate.errors import Unavailable
from donegate.settings import Settings
from donegate_local.processes import free_port
from tests.operations.programs import certificate
from tests.operations.servers import SETTINGS, configured, serving, stack_on, succeeds
from tests.support.bus import JURORS, Nats
from tests.support.manifests import config_map, files
from tests.support.stack import QUICK, donegate


def urls(folder):
    found = folder.glob("users/*/donegate.toml")
    return {path.parent.name: tomllib.loads(path.read_text())["nats_url"] for path in found}


async def test_passwords_are_generated_once_and_each_user_is_given_only_its_own(tmp_path):
    await succeeds("bus", "config", tmp_path / "a")
    first = urls(tmp_path / "a")
    await succeeds("bus", "config", tmp_path / "a")
    await succeeds("bus", "config", tmp_path / "b")
    assert urls(tmp_path / "a") == first
    assert sorted(first) == sorted(users(JURORS))
    passwords = [url.split(":")[2] for url in (*first.values(), *urls(tmp_path / "b").values())]
    assert len(set(passwords)) == len(passwords)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("a/**/*") if path.is_file()} == {
        0o600
    }


async def test_given_passwords_are_read_as_people_save_them_and_never_printed(tmp_path):
    for user in users(JURORS):
        (tmp_path / user).write_bytes(f"\ufeff{user}-0123456789abcdef\r\n".encode())
    command = ("bus", "config", tmp_path / "out", "--passwords", tmp_path, "--address=a:1, b:2")
    await succeeds(*command)
    assert (
        urls(tmp_path / "out")["web"]
        == "nats://web:web-0123456789abcdef@a:1,nats://web:web-0123456789abcdef@b:2"
    )
    (tmp_path / "web").write_text("a password with spaces")
    refused = await donegate(*command, **SETTINGS)
    assert (refused.returncode, "web: a password is" in refused.stderr) == (2, True)
    assert "spaces" not in refused.stderr


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--disk=100Mi", "leaves no room"),
        ("--address=nats://a:1", "not HOST:PORT"),
        ("--route=a:6222", "needs a --name"),
        ("--passwords=nowhere", "nowhere/admin: No such file"),
    ],
)
async def test_bad_options_are_refused_before_anything_is_written(tmp_path, option, said):
    done = await donegate("bus", "config", tmp_path / "out", option)
    assert (done.returncode, said in done.stderr, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.integration
async def test_a_server_of_your_own_includes_the_accounts_and_services_wait_for_provision(tmp_path):
    port = free_port()
    await succeeds("bus", "config", tmp_path, f"--address=127.0.0.1:{port}")
    (tmp_path / "own.conf").write_text(
        f'listen: "127.0.0.1:{port}"\n'
        f'jetstream {{store_dir: "{tmp_path}/data", max_file_store: 20GB}}\n'
        'accounts {\n  OTHER: {}\n  include "server/accounts.conf"\n}\n'
    )
    homes = tmp_path / "users"
    async with serving(tmp_path / "own.conf", port):
        assert (
            await donegate(
                "bus", "wait", "worker", "--timeout=0s", DONEGATE_CONFIG=homes / "worker" / "donegate.toml"
            )
        ).returncode == 3
        refused = await donegate("bus", "provision", DONEGATE_CONFIG=homes / "approver" / "donegate.toml")
        assert (refused.returncode, "admin user" in refused.stderr) == (1, True)
        await succeeds("bus", "provision", DONEGATE_CONFIG=homes / "admin" / "donegate.toml")
        for user in ("worker", "rubric-gen", "juror-a", "web"):
            await succeeds(
                "bus", "wait", user, "--timeout=0s", DONEGATE_CONFIG=homes / user / "donegate.toml"
            )


async def test_a_goal_completes_over_tls_and_an_unknown_authority_is_refused(tmp_path, sandbox, namespace):
    cert, key = await certificate(tmp_path)
    async with configured(tmp_path, "--tls", cert, key, DONEGATE_NATS_CA=cert) as nats:
        with pytest.raises(Unavailable, match="certificate verify failed"):
            await Bus.open(urls(tmp_path / "0")["approver"])
        await completes(nats, sandbox, namespace, nats_ca=cert)


async def completes(nats, sandbox, namespace, **access):
    async def bus(role):
        opened = await Bus.open(nats.url(role), creds=access.get("nats_creds"), ca=access.get("nats_ca"))
        return await nats.exits.enter_async_context(opened)

    nats.bus = bus
    stack = await stack_on(nats, Settings(**QUICK, kubeconfig=sandbox.kubeconfig, **access))
    assert (await stack.run(namespace=namespace, files=files(config_map()))).status == "complete"


class Identity:
    """An operator, account or user of NATS's decentralised sign-in, as `nsc` would make it."""

    def __init__(self, prefix):
        raw = bytes([nkeys.PREFIX_BYTE_SEED | prefix >> 5, (prefix & 31) << 3]) + os.urandom(32)
        self.seed = b32encode(raw + crc_hqx(raw, 0).to_bytes(2, "little")).rstrip(b"=").decode()
        self.pair = nkeys.from_seed(self.seed.encode())
        self.key = self.pair.public_key.decode()

    def vouch_for(self, other, kind, **claims):
        def encoded(data):
            return urlsafe_b64encode(data).rstrip(b"=")

        body = {"iss": self.key, "sub": other.key, "iat": 1, "nats": {"type": kind, "version": 2} | claims}
        parts = ({"typ": "JWT", "alg": "ed25519-nkey"}, body)
        signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
        return (signed + b"." + encoded(self.pair.sign(signed))).decode()


async def test_a_goal_completes_with_a_credentials_file(tmp_path, sandbox, namespace):
    operator, user = Identity(nkeys.PREFIX_BYTE_OPERATOR), Identity(nkeys.PREFIX_BYTE_USER)
    system, account = Identity(nkeys.PREFIX_BYTE_ACCOUNT), Identity(nkeys.PREFIX_BYTE_ACCOUNT)
    unlimited = {"subs": -1, "data": -1, "payload": -1}
    limits = unlimited | {"conn": -1, "imports": -1, "exports": -1, "wildcards": True}
    storage = {"disk_storage": -1, "mem_storage": -1, "streams": -1, "consumer": -1}
    port, creds = free_port(), tmp_path / "user.creds"
    config = {
        "listen": f"127.0.0.1:{port}",
        "jetstream": {"store_dir": str(tmp_path)},
        "operator": operator.vouch_for(operator, "operator"),
        "system_account": system.key,
        "resolver": "MEMORY",
        "resolver_preload": {
            system.key: operator.vouch_for(system, "account", limits=limits),
            account.key: operator.vouch_for(account, "account", limits=limits | storage),
        },
    }
    (tmp_path / "nats.conf").write_text(json.dumps(config))
    creds.write_text(
        f"-----BEGIN NATS USER JWT-----\n{account.vouch_for(user, 'user', **unlimited)}\n"
        f"------END NATS USER JWT------\n\n"
        f"-----BEGIN USER NKEY SEED-----\n{user.seed}\n------END USER NKEY SEED------\n"
    )
    url = f"nats://127.0.0.1:{port}"
    async with serving(tmp_path / "nats.conf", port), AsyncExitStack() as exits:
        refused = await donegate("bus", "provision", DONEGATE_NATS_URL=url)
        assert (refused.returncode, "Authorization Violation" in refused.stderr) == (3, True)
        await succeeds("bus", "provision", DONEGATE_NATS_URL=url, DONEGATE_NATS_CREDS=creds)
        await completes(Nats(SimpleNamespace(url=lambda _: url), exits), sandbox, namespace, nats_creds=creds)
