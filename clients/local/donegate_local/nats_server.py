"""Runs the local NATS server: loopback only, with every write synced to disk before its ack."""

import errno
import json
import logging
import secrets
import shutil
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from donegate.bus import accounts
from donegate.bus.health import StorageFull
from donegate.bus.server_config import with_health_check
from donegate.errors import Refused, Unavailable
from donegate_local.private import write_private
from donegate_local.processes import Child, free_port, listens, running
from donegate_local.programs import program

log = logging.getLogger(__name__)

# The server rewrites its index files as it starts.
MIN_FREE_TO_START = 4 << 20


@dataclass(frozen=True)
class Access:
    """The server's port and passwords. They are kept across restarts if possible."""

    port: Annotated[int, Field(ge=1, le=65535)]
    passwords: Annotated[dict[str, Annotated[str, Field(pattern=r"^[A-Za-z0-9._~-]+$")]], Field(min_length=1)]

    @classmethod
    def read(cls, folder: Path) -> Access | None:
        """Reads access.json. If that is damaged, falls back to the server's configuration."""
        path = folder / "access.json"
        if not path.exists():
            return None
        with suppress(OSError, ValueError, RecursionError):
            return TypeAdapter(cls).validate_python(json.loads(path.read_bytes()))
        with suppress(OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError):
            config = json.loads((folder / "server.conf").read_bytes())
            users = [user for account in config["accounts"].values() for user in account.get("users", ())]
            passwords = {user["user"]: user["password"] for user in users}
            return TypeAdapter(cls).validate_python(
                {"port": config["listen"].split(":")[1], "passwords": passwords}
            )
        raise Refused(f"{path} is damaged. Restart the stack, which writes a new one; no goal is lost.")

    def url(self, user: str) -> str:
        return f"nats://{user}:{self.passwords[user]}@127.0.0.1:{self.port}"


@asynccontextmanager
async def nats_server(folder: Path, jurors: Iterable[str] = ()) -> AsyncIterator[tuple[Access, Child]]:
    binary = await program("nats-server")
    async with AsyncExitStack() as exits:
        try:
            access = _configure(folder, jurors)
            server = running(binary, "--config", folder / "server.conf", log=folder / "server.log")
            child = await exits.enter_async_context(server)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise _disk_full(folder) from None
            raise Unavailable(f"cannot write {error.filename or folder}: {error.strerror}") from None
        await child.until(lambda: listens(access.port))
        yield access, child


def _configure(folder: Path, jurors: Iterable[str]) -> Access:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    disk = shutil.disk_usage(folder)
    if disk.free < MIN_FREE_TO_START:
        raise _disk_full(folder)
    previous = _previous_access(folder)
    passwords = {
        user: previous.passwords.get(user) or secrets.token_hex(20) for user in accounts.users(jurors)
    }
    access = Access(free_port(previous.port), passwords)
    config = {
        "listen": f"127.0.0.1:{access.port}",
        "jetstream": {
            "store_dir": str(folder.absolute()),
            # By default JetStream syncs every two minutes, and a power cut loses acknowledged writes.
            "sync_interval": "always",
            # The default is a share of what is free at the start, which stays small when space comes back.
            "max_file_store": disk.total,
        },
        **with_health_check(accounts.accounts(passwords)),
    }
    write_private(folder / "access.json", json.dumps(vars(access)))
    write_private(folder / "server.conf", json.dumps(config, indent=1, ensure_ascii=False))
    return access


def _previous_access(folder: Path) -> Access:
    try:
        return Access.read(folder) or Access(0, {})
    except Refused:
        log.error("%s was damaged, so the bus has new passwords: see `donegate url`.", folder / "access.json")
        return Access(0, {})


def _disk_full(folder: Path) -> StorageFull:
    return StorageFull(
        f"the disk that holds {folder} is full. Free at least {MIN_FREE_TO_START >> 20} MB, "
        "then run this again; no goal is lost."
    )
