"""The `verify` command."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from donegate_cli.options import Context, Files, Json, Namespace, Strict, Timeout
from donegate_cli.unused_options import reject_unused

app = typer.Typer()


@app.command()
def verify(
    ctx: typer.Context,
    rubric: Annotated[
        str | None, Argument(metavar="RUBRIC", help="A rubric file, or - for standard input.")
    ] = None,
    files: Files = None,
    namespace: Namespace = None,
    timeout: Timeout = "5m",
    wait: Annotated[
        bool, Option("--wait", help="Wait for the whole timeout instead of failing early.")
    ] = False,
    strict: Strict = False,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Fill in ${NAME}. Repeatable.")
    ] = None,
    dump: Annotated[
        str | None, Option("--from", metavar="DUMP", help="Check saved `kubectl get -o yaml` output, once.")
    ] = None,
    print_rubric: Annotated[
        bool, Option("--print", help="Print the criteria as a rubric, and check nothing.")
    ] = False,
    as_json: Json = False,
    junit: Annotated[str | None, Option(metavar="FILE", help="Also write a JUnit report.")] = None,
    context: Context = None,
) -> None:
    """Check the cluster against a rubric or manifests. Needs no bus and no model.

    Exits with 0 when all pass, 1 when one fails, 2 for bad input, and 3 when it could not verify.

    \b
    donegate verify rubric.yaml --set image=shop/web:1.4
    kubectl apply -f k8s/ && donegate verify -f k8s/
    """
    if rubric is None and files:
        reject_unused(ctx, "--set", when="without a rubric, whose ${NAME} it fills in")
    if dump is not None:
        reject_unused(ctx, "--context", "--timeout", "--wait", when="with --from, which checks a file once")
    if print_rubric:
        reject_unused(
            ctx, "--json", "--junit", "--wait", "--strict", when="with --print, which checks nothing"
        )
    if print_rubric and not files:
        reject_unused(
            ctx, "--context", "--timeout", "--from", when="with --print and no -f: no cluster is read"
        )

    from donegate_cli.verifying import VerifyOptions, run

    given: dict[str, Any] = ctx.params | {"files": files or [], "assignments": assignments or []}
    raise typer.Exit(run(VerifyOptions(**given)))
