"""Builds a NATS server configuration, which NATS reads as JSON."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from donegate.bus.accounts import HOME_ACCOUNT, accounts
from donegate.bus.health import HEALTH

# The servers of a cluster sign in to each other with this user's password.
ROUTE_USER = "route"
# The share of the disk for streams. The rest is for other data, such as Raft logs.
_USABLE = 0.8
_SYSTEM_ACCOUNT = "SYSTEM"


@dataclass(frozen=True)
class Server:
    store: str
    # The bytes that each server has for its store.
    disk: int
    listen: str = "0.0.0.0:4222"
    monitor: str | None = None
    # The HOST:PORT of every member of the cluster, this one included.
    routes: Sequence[str] = ()
    name: str | None = None
    cluster_listen: str = "0.0.0.0:6222"
    # A certificate and its key, for clients' connections.
    tls: tuple[str, str] | None = None


def server_accounts(server: Server, passwords: Mapping[str, str], replicas: int = 1) -> dict[str, Any]:
    """Returns only the accounts, for an existing server that may have its own system account."""
    return accounts(passwords, int(server.disk * _USABLE) * replicas)


def server_config(server: Server, passwords: Mapping[str, str], replicas: int = 1) -> dict[str, Any]:
    usable = int(server.disk * _USABLE)
    config: dict[str, Any] = {
        "listen": server.listen,
        # By default JetStream syncs every two minutes, and a power cut loses acknowledged writes.
        "jetstream": {"store_dir": server.store, "sync_interval": "always", "max_file_store": usable},
        **with_health_check(server_accounts(server, passwords, replicas)),
    }
    if server.name:
        config["server_name"] = server.name
    if server.monitor:
        config["http"] = server.monitor
    if server.tls:
        config["tls"] = {"cert_file": server.tls[0], "key_file": server.tls[1]}
    if server.routes:
        password = passwords[ROUTE_USER]
        config["cluster"] = {
            "name": "donegate",
            "listen": server.cluster_listen,
            # A server that joins the cluster has access to every account.
            "authorization": {"user": ROUTE_USER, "password": password},
            "routes": [f"nats://{ROUTE_USER}:{password}@{route}" for route in server.routes],
            # Clients then use only the host names that they were given, which match the certificate.
            "no_advertise": True,
        }
    return config


def with_health_check(accounts: dict[str, Any]) -> dict[str, Any]:
    """Returns `accounts` and `system_account`, with the health check open to the admin and the services.

    The system account has no user, and exports nothing else.
    """
    accounts = deepcopy(accounts) | {_SYSTEM_ACCOUNT: {"exports": [{"service": HEALTH}]}}
    for name in (HOME_ACCOUNT, "WORKER"):
        accounts[name]["imports"].append({"service": {"account": _SYSTEM_ACCOUNT, "subject": HEALTH}})
        for user in accounts[name]["users"]:
            if "permissions" in user:
                user["permissions"]["publish"]["allow"].append(HEALTH)
    return {"accounts": accounts, "system_account": _SYSTEM_ACCOUNT}
