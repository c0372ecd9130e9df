"""Implements `donegate run` and `donegate chat`."""

from typing import Any

import typer

from donegate.core import duration
from donegate.errors import BadInput
from donegate_cli.goals import inputs
from donegate_cli.goals.follower import GoalFollower, RunOptions
from donegate_cli.goals.options import cluster_options
from donegate_cli.goals.prompts import ask, can_ask
from donegate_cli.goals.stopping import entry_point, holding_lease, new_lease
from donegate_cli.session import writing_session


@entry_point
async def run(ctx: typer.Context, task: str, namespace: str | None, timeout: str, keep: str | None) -> int:
    options, cluster, sources = RunOptions.of(ctx), cluster_options(ctx), inputs.InputOptions.of(ctx.params)
    if not (task.strip() or sources.files or sources.rubric or sources.chart.name):
        raise BadInput("give a task, manifests with -f, a chart with --chart, or a rubric with --rubric")
    fields: dict[str, Any] = {
        "keep": None if keep is None else duration.option("--keep", keep),
        "labels": inputs.parse_assignments("--label", ctx.params["label"] or []),
        "timeout": duration.option("--timeout", timeout),
        "allow": options.allow,
    }
    needs_running_stack = "--keep" if fields["keep"] else None
    if options.detach:
        needs_running_stack = "--detach"
    materials, rubric = await inputs.read(sources, namespace)
    # With files, a rubric's objective only describes them. Alone, it is the task.
    if rubric and not (task or materials.files or materials.chart):
        task = rubric.objective
    fields["namespace"] = namespace or (rubric.namespace if rubric else None)
    async with writing_session(cluster, needs_running_stack=needs_running_stack) as (client, target):
        client.lease = None if options.detach else new_lease()
        goal_id = await client.submit(task, target=target, **dict(materials), **fields)
        async with holding_lease(client, goal_id):
            return await GoalFollower(client, options).follow(goal_id)


@entry_point
async def chat(ctx: typer.Context, message: str, namespace: str | None) -> int:
    cluster = cluster_options(ctx)
    materials, _ = await inputs.read(inputs.InputOptions.of(ctx.params), namespace)
    async with writing_session(cluster) as (client, target):
        client.lease = new_lease()
        first = await ask(">") if can_ask() and not message else message
        if not first:
            raise BadInput("give a message, or run this in a terminal")
        goal_id = await client.submit(first, chat=True, namespace=namespace, target=target, **dict(materials))
        async with holding_lease(client, goal_id):
            return await GoalFollower(client, RunOptions()).follow(goal_id)
