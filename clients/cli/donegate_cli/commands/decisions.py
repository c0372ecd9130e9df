"""What an approver may do to a goal."""

from typing import Annotated

import typer
from typer import Argument, Option

from donegate_cli import options as o
from donegate_cli.goals.options import Sandbox, cluster_options, reject_unused_allow
from donegate_cli.unused_options import reject_unused

app = typer.Typer()

Words = Annotated[str, Argument(metavar="[TEXT]", show_default=False)]


@app.command()
def approve(
    ctx: typer.Context,
    goal: o.GoalId,
    revision: Annotated[int | None, Option(help="Refuse if the proposal is no longer this one.")] = None,
    allow: o.Allow = None,
    via_git: o.ViaGit = False,
    yes: o.Yes = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
    context: o.Context = None,
    sandbox: Sandbox = False,
) -> None:
    """Approve a goal's proposal, and follow the work."""
    from donegate_cli.goals import decisions
    from donegate_cli.goals.driver import Choices
    from donegate_cli.goals.prompts import can_ask

    reject_unused_allow(ctx, approves_unasked=yes or not can_ask())
    choices = Choices.of(yes=yes, allow=allow, via_git=via_git, detach=detach, as_json=as_json)
    raise typer.Exit(decisions.approve(goal, revision, choices, cluster_options(ctx)))


@app.command()
def edit(
    ctx: typer.Context,
    goal: o.GoalId,
    rubric: Annotated[str | None, Option("--filename", "-f", metavar="RUBRIC", help="Not $EDITOR.")] = None,
    allow: o.Allow = None,
    yes: o.Yes = False,
    context: o.Context = None,
    sandbox: Sandbox = False,
) -> None:
    """Add, remove or change a proposal's criteria. The result is proposed in turn."""
    from donegate_cli.goals import decisions
    from donegate_cli.goals.driver import Choices

    reject_unused_allow(ctx, approves_unasked=yes)
    raise typer.Exit(decisions.edit(goal, rubric, Choices.of(yes=yes, allow=allow), cluster_options(ctx)))


@app.command()
def reject(
    ctx: typer.Context,
    goal: o.GoalId,
    feedback: Annotated[str, Argument(metavar="FEEDBACK")],
    allow: o.Allow = None,
    yes: o.Yes = False,
    context: o.Context = None,
    sandbox: Sandbox = False,
) -> None:
    """Say what is wrong with a proposal, and have it drafted again."""
    from donegate_cli.goals import decisions
    from donegate_cli.goals.driver import Choices

    reject_unused_allow(ctx, approves_unasked=yes)
    raise typer.Exit(decisions.reject(goal, feedback, Choices.of(yes=yes, allow=allow), cluster_options(ctx)))


@app.command()
def amend(
    ctx: typer.Context,
    goal: o.GoalId,
    text: Words = "",
    files: o.Files = None,
    rubric: o.Rubric = None,
    parameters: o.Parameters = None,
    allow: o.Allow = None,
    yes: o.Yes = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
    context: o.Context = None,
    sandbox: Sandbox = False,
) -> None:
    """Change what a goal asks for. Work waits until you have decided on the new revision.

    \b
    donegate amend 3f2a "Also require TLS on the Redis connections"
    """
    from donegate_cli.goals import decisions, inputs
    from donegate_cli.goals.driver import Choices

    choices = Choices.of(yes=yes, allow=allow, detach=detach, as_json=as_json)
    raise typer.Exit(
        decisions.tell(goal, text, inputs.Given.of(ctx.params), choices, cluster_options(ctx), amend=True)
    )


@app.command()
def reply(
    ctx: typer.Context,
    goal: o.GoalId,
    text: Words = "",
    files: o.Files = None,
    chart: o.Chart = None,
    values: o.Values = None,
    parameters: o.Parameters = None,
    set_string: o.SetString = None,
    set_json: o.SetJson = None,
    set_file: o.SetFile = None,
    set_literal: o.SetLiteral = None,
    reuse_values: o.ReuseValues = False,
    reset_values: o.ResetValues = False,
    reset_then_reuse_values: o.ResetThenReuseValues = False,
    release: o.Release = None,
    repo: o.Repo = None,
    version: o.ChartVersion = None,
    allow: o.Allow = None,
    via_git: o.ViaGit = False,
    yes: o.Yes = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
    context: o.Context = None,
    sandbox: Sandbox = False,
) -> None:
    """Answer a blocked goal. Files or more scope propose a new revision; nothing at all tries again.

    \b
    donegate reply 3f2a "Use the fast-ssd class"
    donegate reply 3f2a -f corrected.yaml
    """
    from donegate_cli.goals import decisions, inputs
    from donegate_cli.goals.driver import Choices

    if via_git:
        reject_unused(ctx, "--allow", when="with --via-git, which writes nothing")
    given = inputs.Given.of(ctx.params)
    choices = Choices.of(yes=yes, allow=allow, via_git=via_git, detach=detach, as_json=as_json)
    raise typer.Exit(decisions.tell(goal, text, given, choices, cluster_options(ctx), amend=False))


@app.command()
def dismiss(goal: o.GoalId) -> None:
    """Drop a proposal. `reply` then works with the agent without a goal."""
    from donegate_cli.goals import decisions

    decisions.stop(goal, "dismiss")


@app.command()
def pause(goal: o.GoalId) -> None:
    """Stop work on a goal. No write begins after this has returned."""
    from donegate_cli.goals import decisions

    decisions.stop(goal, "pause")


@app.command()
def clear(goal: o.GoalId) -> None:
    """End a goal for good. What it has changed stays, until you `undo` it."""
    from donegate_cli.goals import decisions

    decisions.stop(goal, "clear")


@app.command()
def resume(
    ctx: typer.Context,
    goal: o.GoalId,
    detach: o.Detach = False,
    as_json: o.Json = False,
    context: o.Context = None,
    sandbox: Sandbox = False,
) -> None:
    """Let a paused goal go on, and follow the work."""
    from donegate_cli.goals import decisions
    from donegate_cli.goals.driver import Choices

    raise typer.Exit(decisions.resume(goal, Choices.of(detach=detach, as_json=as_json), cluster_options(ctx)))


@app.command()
def undo(
    ctx: typer.Context,
    goal: o.GoalId,
    allow: Annotated[
        list[str] | None,
        Option(
            metavar="SCOPE",
            help="delete: let --yes delete volumes' data. override: also revert what others have changed.",
        ),
    ] = None,
    yes: o.Yes = False,
    context: o.Context = None,
    sandbox: Sandbox = False,
) -> None:
    """Restore what a goal changed, after showing the diff. What others have changed since is left alone."""
    from donegate_cli.goals import decisions

    raise typer.Exit(decisions.undo(goal, allow or [], yes, cluster_options(ctx)))


@app.command()
def delete(goal: o.GoalId, yes: o.Yes = False) -> None:
    """Remove a goal with its log, files, transcripts and prior values. The cluster is not changed."""
    from donegate_cli.goals import deleting

    raise typer.Exit(deleting.delete(goal, yes))
