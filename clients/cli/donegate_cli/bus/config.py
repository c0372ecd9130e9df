"""Implements `donegate bus config`. Each user's settings get their own folder, to be mounted separately."""

import json
import re
import secrets
from pathlib import Path
from typing import Any

from donegate.bus.accounts import users
from donegate.bus.server_config import ROUTE_USER, Server, server_accounts, server_config
from donegate.errors import BadInput
from donegate.jury.panel import configured_panel
from donegate.k8s.quantity import quantity
from donegate.settings import Settings, load_settings
from donegate_cli.console import say
from donegate_cli.input_files import file_errors
from donegate_local.private import write_private

_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


def write(folder: Path, address: str, disk: str, given: Path | None, **options: Any) -> None:
    settings = load_settings()
    server = Server(disk=_disk_bytes(disk, settings), **options)
    addresses = [one.strip() for one in address.split(",")]
    _check(server, addresses, settings.nats_replicas)
    names = users(configured_panel(settings))
    with file_errors():
        passwords = {
            name: _read_password(given / name) if given else _read_or_generate(folder / "passwords" / name)
            for name in [*names, *([ROUTE_USER] if server.routes else [])]
        }
        config = server_config(server, passwords, settings.nats_replicas)
        _save(folder / "server" / "nats.conf", _to_json(config))
        accounts = server_accounts(server, passwords, settings.nats_replicas)
        _save(folder / "server" / "accounts.conf", _to_json(accounts))
        scheme = "tls" if server.tls else "nats"
        for name in names:
            url = ",".join(f"{scheme}://{name}:{passwords[name]}@{one}" for one in addresses)
            _save(folder / "users" / name / "donegate.toml", f'nats_url = "{url}"\n')
    say("pass", f"Wrote {folder / 'server' / 'nats.conf'}, and the settings of {len(names)} users.")


def _disk_bytes(disk: str, settings: Settings) -> int:
    size = quantity(disk)
    if size is None:
        raise BadInput(f"--disk: {disk!r} is not a size such as 10Gi")
    if size < 2 * settings.min_free_bytes or size < 1 << 20:
        reserve = settings.min_free_bytes >> 20
        raise BadInput(f"--disk: {disk} leaves no room beside the {reserve} MB that are kept for open goals")
    return int(size)


def _check(server: Server, addresses: list[str], replicas: int) -> None:
    for one in (*addresses, *server.routes, server.listen, server.cluster_listen, server.monitor):
        if one is not None and not _HOST_AND_PORT.fullmatch(one):
            raise BadInput(f"{one!r} is not HOST:PORT")
    if server.routes and not server.name:
        raise BadInput("each server of a cluster needs a --name of its own")
    if replicas > max(len(server.routes), 1):
        raise BadInput(f"DONEGATE_NATS_REPLICAS is {replicas}: give a --route for each of that many servers")


def _read_or_generate(path: Path) -> str:
    if not path.exists():
        _save(path, secrets.token_hex(20))
    return _read_password(path)


def _read_password(path: Path) -> str:
    password = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    # It goes into URLs, where clients disagree about escapes.
    if not re.fullmatch(r"[A-Za-z0-9._~-]{16,256}", password):
        raise BadInput(f"{path}: a password is 16 to 256 letters, digits and ._~- in UTF-8")
    return password


def _to_json(config: dict[str, Any]) -> str:
    # NATS does not know JSON's \u escapes.
    return json.dumps(config, indent=1, ensure_ascii=False) + "\n"


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(path, text)
