"""Options for the commands that can lead to a write. `--help` imports this file, so keep it fast."""

from typing import TYPE_CHECKING, Annotated

import typer

from donegate_cli.unused_options import reject_unused

if TYPE_CHECKING:
    from donegate_cli.session import ClusterOptions

Sandbox = Annotated[bool, typer.Option("--sandbox", help="Work on the sandbox, not on your kube context.")]


def cluster_options(ctx: typer.Context) -> ClusterOptions:
    from donegate_cli.session import ClusterOptions

    if ctx.params["sandbox"]:
        reject_unused(ctx, "--context", when="with --sandbox, which has its own cluster")
    return ClusterOptions(ctx.params["context"], ctx.params["sandbox"])
