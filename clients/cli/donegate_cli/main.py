"""The `donegate` command. Each command imports what it needs when it runs, so that help is instant."""

import errno
import gc
import sys
from importlib import import_module
from pkgutil import iter_modules
from threading import Thread
from typing import NoReturn

import typer

from donegate.errors import BadInput, DonegateError, Unavailable
from donegate_cli import commands
from donegate_cli.encoding import use_utf8

app = typer.Typer(
    help="An agent changes Kubernetes; independent graders decide when it is done.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


@app.callback()
def _before_any_command() -> None:
    # Its import reads the system's certificates, which another core can do meanwhile.
    Thread(target=import_module, args=("aiohttp",)).start()


def main() -> None:
    use_utf8()
    # Imports and Kubernetes objects are many small containers that live on, so frequent sweeps find nothing.
    gc.set_threshold(100_000, 20, 20)
    try:
        app()
    except DonegateError as error:
        _fail(error.message, 2 if isinstance(error, BadInput) else 3 if isinstance(error, Unavailable) else 1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        what = error.filename or "a file"
        _fail(f"cannot write {what}: the disk is full. Free some space, then run this again.", 3)
    finally:
        gc.freeze()  # Spares the exit a sweep of everything.


def _fail(message: str, exit_code: int) -> NoReturn:
    from donegate_cli.console import say

    say("fail", message)
    sys.exit(exit_code)
