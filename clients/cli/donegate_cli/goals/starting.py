"""Implements `donegate run` and `donegate chat`."""

from donegate.core import duration
from donegate.errors import BadInput
from donegate_cli.goals import inputs
from donegate_cli.goals.follower import GoalFollower, RunOptions
from donegate_cli.goals.prompts import ask, can_ask
from donegate_cli.goals.stopping import holding_lease, new_lease, run_until_signal
from donegate_cli.session import ClusterOptions, writing_session


def run(
    task: str,
    sources: inputs.Given,
    namespace: str | None,
    labels: list[str],
    timeout: str,
    keep: str | None,
    options: RunOptions,
    cluster: ClusterOptions,
) -> int:
    if not (task.strip() or sources.files or sources.rubric or sources.chart.name):
        raise BadInput("give a task, manifests with -f, a chart with --chart, or a rubric with --rubric")
    keep_seconds = None if keep is None else duration.option("--keep", keep)
    lasting_for = options.lasting_for or ("--keep" if keep_seconds else None)
    fields = {
        "labels": inputs.parse_assignments("--label", labels),
        "timeout": duration.option("--timeout", timeout),
        "keep": keep_seconds,
        "allow": options.allow,
    }

    async def submit_and_follow() -> int:
        materials, rubric = await inputs.read(sources, namespace)
        # With files, a rubric's objective only describes them. Alone, it is the task.
        described = rubric.objective if rubric and not (materials.files or materials.chart) else ""
        async with writing_session(cluster, lasting_for=lasting_for) as (client, target):
            client.lease = None if options.detach else new_lease()
            where = namespace or (rubric.namespace if rubric else None)
            goal_id = await client.submit(
                task or described, namespace=where, target=target, **dict(materials), **fields
            )
            async with holding_lease(client, goal_id):
                return await GoalFollower(client, options).follow(goal_id)

    return run_until_signal(submit_and_follow())


def chat(message: str, sources: inputs.Given, namespace: str | None, cluster: ClusterOptions) -> int:
    async def submit_and_follow() -> int:
        materials, _ = await inputs.read(sources, namespace)
        async with writing_session(cluster) as (client, target):
            client.lease = new_lease()
            first = await ask(">") if can_ask() and not message else message
            if not first:
                raise BadInput("give a message, or run this in a terminal")
            goal_id = await client.submit(
                first, chat=True, namespace=namespace, target=target, **dict(materials)
            )
            async with holding_lease(client, goal_id):
                return await GoalFollower(client, RunOptions()).follow(goal_id)

    return run_until_signal(submit_and_follow())
