"""The `bus` commands. With DONEGATE_NATS_URL, they need the admin user."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from donegate_cli.options import Json
from donegate_cli.unused_options import reject_unused

app = typer.Typer()
bus = typer.Typer(help="Set up, back up and repair the NATS bus, as its admin user.", no_args_is_help=True)
dead = typer.Typer(
    help="List, replay and drop dead letters: messages that a service gave up on.", no_args_is_help=True
)
app.add_typer(bus, name="bus")
bus.add_typer(dead, name="dead")

Letters = Annotated[list[int], Argument(metavar="ID...", help="As `donegate bus dead list` shows them.")]
Wait = Annotated[str, Option(metavar="DURATION", help="Keep trying while the bus starts.")]


@bus.command()
def config(
    ctx: typer.Context,
    folder: Annotated[Path, Argument(metavar="FOLDER")],
    address: Annotated[
        str, Option(metavar="HOST:PORT", help="The services' addresses for the bus, comma-separated.")
    ] = "127.0.0.1:4222",
    listen: Annotated[str, Option(metavar="HOST:PORT", help="Where the server listens.")] = "127.0.0.1:4222",
    store: Annotated[str, Option(metavar="DIR", help="The server's data folder.")] = "/var/lib/nats",
    disk: Annotated[
        str, Option(metavar="SIZE", help="The disk space in that folder, on each server.")
    ] = "10Gi",
    passwords: Annotated[
        Path | None, Option(metavar="DIR", help="Your own passwords: a file for each user, named after it.")
    ] = None,
    monitor: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve /healthz and metrics.")] = None,
    route: Annotated[
        list[str] | None, Option(metavar="HOST:PORT", help="A member of the cluster. Repeat it for each.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="This server's name in a cluster.")
    ] = None,
    cluster_listen: Annotated[
        str, Option(metavar="HOST:PORT", help="Where it listens for the other members.")
    ] = "0.0.0.0:6222",
    tls: Annotated[
        tuple[str, str] | None,
        Option(metavar="CERT KEY", help="Require TLS, with these files on the server."),
    ] = None,
) -> None:
    """Write a NATS server's configuration, and each user's settings.

    FOLDER gets server/nats.conf, server/accounts.conf for a server that you already run, and
    users/USER/donegate.toml, to name in DONEGATE_CONFIG. Passwords are generated once and kept in
    FOLDER/passwords.

    \b
    donegate bus config bus/ --listen 0.0.0.0:4222 --address nats.internal:4222
    """
    from donegate_cli.bus.config import write

    if not route:
        reject_unused(ctx, "--cluster-listen", when="without --route")
    options = {"listen": listen, "store": store, "monitor": monitor, "name": name, "tls": tls}
    write(folder, address, disk, passwords, routes=route or (), cluster_listen=cluster_listen, **options)


@bus.command()
def provision(wait: Wait = "0s") -> None:
    """Create or update the streams and consumers. Run it before the services, and after an upgrade.

    \b
    DONEGATE_NATS_URL=nats://admin:PASSWORD@nats.internal:4222 donegate bus provision
    """
    from donegate_cli.bus.provisioning import provision

    provision(wait)


@bus.command()
def wait(
    user: Annotated[str, Argument(metavar="SERVICE", help="Such as worker or juror-claude.")],
    timeout: Wait = "10m",
) -> None:
    """Wait until the bus is provisioned for a service. Its own user is enough.

    \b
    donegate bus wait worker && donegate serve worker
    """
    from donegate_cli.bus.provisioning import wait_for

    wait_for(user, timeout)


@bus.command()
def backup(
    file: Annotated[str, Argument(metavar="FILE", help="The backup file, or - for standard output.")],
) -> None:
    """Save every stream and bucket, while the services run. The file holds submitted Secrets."""
    from donegate_cli.bus.backups import back_up

    back_up(file)


@bus.command()
def restore(
    file: Annotated[str, Argument(metavar="FILE", help="The backup file, or - for standard input.")],
    replace: Annotated[bool, Option("--replace", help="Discard what the bus holds now.")] = False,
) -> None:
    """Load a backup, with the services stopped. Open goals continue when they start."""
    from donegate_cli.bus.backups import restore

    restore(file, replace)


@dead.command("list")
def list_(as_json: Json = False) -> None:
    """List dead letters with their reasons. Payloads are never shown: they may hold Secrets."""
    from donegate_cli.bus.dead_letters import list_letters

    list_letters(as_json)


@dead.command()
def replay(ids: Letters) -> None:
    """Publish a task again, or retry a blocked goal."""
    from donegate_cli.bus.dead_letters import remove

    remove(ids, replay=True)


@dead.command()
def drop(ids: Letters) -> None:
    """Delete dead letters. A blocked goal stays blocked."""
    from donegate_cli.bus.dead_letters import remove

    remove(ids, replay=False)
