"""`donegate run` and `donegate chat`."""

from donegate.core import duration
from donegate.errors import BadInput
from donegate_cli.goals import inputs
from donegate_cli.goals.driver import Choices, Driver
from donegate_cli.goals.prompts import ask, can_ask
from donegate_cli.goals.stopping import holding, new_lease, run_until_signal
from donegate_cli.session import ClusterOptions, writing_session


def run(
    task: str,
    given: inputs.Given,
    namespace: str | None,
    labels: list[str],
    timeout: str,
    keep: str | None,
    choices: Choices,
    cluster: ClusterOptions,
) -> int:
    if not (task.strip() or given.files or given.rubric or given.chart.name):
        raise BadInput("give a task, manifests with -f, a chart with --chart, or a rubric with --rubric")
    keep_seconds = None if keep is None else duration.option("--keep", keep)
    lasting_for = choices.lasting_for or ("--keep" if keep_seconds else None)
    options = {
        "labels": inputs.pairs("--label", labels),
        "timeout": duration.option("--timeout", timeout),
        "keep": keep_seconds,
        "allow": choices.allow,
    }

    async def submit_and_follow() -> int:
        materials, rubric = await inputs.read(given, namespace)
        # With files, a rubric's objective only describes them. Alone, it is the task.
        described = rubric.objective if rubric and not (materials.files or materials.chart) else ""
        async with writing_session(cluster, lasting_for=lasting_for) as (client, target):
            client.lease = None if choices.detach else new_lease()
            where = namespace or (rubric.namespace if rubric else None)
            goal_id = await client.submit(
                task or described, namespace=where, target=target, **dict(materials), **options
            )
            async with holding(client, goal_id):
                return await Driver(client, choices).follow(goal_id)

    return run_until_signal(submit_and_follow())


def chat(message: str, given: inputs.Given, namespace: str | None, cluster: ClusterOptions) -> int:
    async def converse() -> int:
        materials, _ = await inputs.read(given, namespace)
        async with writing_session(cluster) as (client, target):
            client.lease = new_lease()
            if not (first := message or (await ask(">") if can_ask() else None)):
                raise BadInput("give a message, or run this in a terminal")
            goal_id = await client.submit(
                first, chat=True, namespace=namespace, target=target, **dict(materials)
            )
            async with holding(client, goal_id):
                return await Driver(client, Choices()).follow(goal_id)

    return run_until_signal(converse())
