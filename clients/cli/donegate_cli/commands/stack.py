"""The `up`, `serve` and `url` commands."""

from typing import Annotated, Literal, get_args

import typer
from typer import Argument, Option

from donegate_cli import options as o
from donegate_cli.unused_options import reject_unused

app = typer.Typer()


ServiceName = Literal["planner", "worker", "grader", "rubric-gen", "web", "slack"]


@app.command()
def up(
    ctx: typer.Context,
    sandbox: Annotated[
        bool, Option("--sandbox", help="Use a private cluster, in which no containers run.")
    ] = False,
    context: o.Context = None,
) -> None:
    """Run the bus, the services and the dashboard on this machine, until Ctrl-C."""
    from donegate_cli.serving.up import run

    run(ctx)


@app.command()
def serve(
    ctx: typer.Context,
    service: Annotated[ServiceName, Argument(metavar="SERVICE", help=", ".join(get_args(ServiceName)))],
    juror: Annotated[str | None, Option(metavar="NAME", help="Run the grader as this juror.")] = None,
    model: Annotated[str | None, Option(help="The service's or the juror's litellm model.")] = None,
    context: o.Context = None,
) -> None:
    """Run one service, on the bus in DONEGATE_NATS_URL or that of `donegate up`.

    \b
    donegate serve worker
    donegate serve grader --juror claude --model anthropic/claude-sonnet-5
    """
    from donegate.settings import load_settings
    from donegate_cli.serving.serve import run

    if service != "grader":
        reject_unused(ctx, "--juror", when=f"on the {service} service: a juror is a grader")
    if service in ("web", "slack"):
        reject_unused(ctx, "--model", "--context", when=f"on the {service} service, which uses only the bus")
    if juror or service == "rubric-gen":
        reject_unused(ctx, "--context", when="on a service that reads no cluster")
    if service == "grader" and load_settings().grader_kubeconfig:
        reject_unused(ctx, "--context", when="with DONEGATE_GRADER_KUBECONFIG, whose current context is used")
    run(service, juror, model, context)


@app.command()
def url(
    ctx: typer.Context, role: Annotated[str, Option(help="subscriber, submitter or approver.")] = "submitter"
) -> None:
    """Print the running bus's URL, with that role's credentials."""
    import asyncio

    from donegate.settings import load_settings
    from donegate_cli.serving.address import running_url

    settings = load_settings()
    if settings.nats_url:
        reject_unused(ctx, "--role", when="with DONEGATE_NATS_URL, which has its own credentials")
    print(asyncio.run(running_url(settings, role)))
