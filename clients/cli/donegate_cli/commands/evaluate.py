"""The `evaluate` and `calibrate` commands."""

from typing import Annotated

import typer

from donegate_cli.options import Json

app = typer.Typer()

Criteria = Annotated[
    list[str] | None,
    typer.Option("--criterion", "-c", metavar="TEXT", help="Use this instead of a rubric. Repeatable."),
]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="The agent for rows that have none.")]


@app.command()
def evaluate(
    source: Annotated[
        str,
        typer.Option(
            "--from", metavar="FILE", help="JSON Lines, JSON, CSV or a chat transcript; - for stdin."
        ),
    ],
    criteria: Criteria = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Judge any agent's work, by its rubric or by given criteria.

    A row is an audit row, or has a "candidate" and its "criteria".
    Exits 0 if all pass, 1 on a KILL, 2 on a bad row, and 3 if some are undecided.

    \b
    donegate evaluate --from calls.jsonl --json
    donegate evaluate --from answers.jsonl -c "Names the failing pod"
    """
    import asyncio

    from donegate_cli.evaluate import evaluate_file

    raise typer.Exit(asyncio.run(evaluate_file(source, criteria or [], agent, as_json)))


@app.command()
def calibrate(
    source: Annotated[str, typer.Argument(metavar="FILE", help='Rows as for evaluate, each with a "label".')],
    criteria: Criteria = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Score each juror and the jury on cases labelled PASS or KILL."""
    import asyncio

    from donegate_cli.calibration import calibrate_file

    asyncio.run(calibrate_file(source, criteria or [], agent, as_json))
