"""Runs the agent from its saved transcript, so that any worker can continue where another stopped."""

import re
import time
from functools import partial

from donegate.core.objects import Data
from donegate.goal import events as e
from donegate.goal.usage import Usage
from donegate.goal.work_order import Submission, WorkOrder
from donegate.llm.loop import Exit, Limits, Message, Spent, Tool, run_tools
from donegate.llm.model import require_model
from donegate.manifests.supplied import archive_of, place_supplied
from donegate.tools.read import read_tools
from donegate_worker import audit
from donegate_worker.agent import writes
from donegate_worker.agent.goal_tools import GoalTools
from donegate_worker.agent.prompts import PROMPTS, news
from donegate_worker.agent.write_tools import WriteTools
from donegate_worker.context import WorkerContext
from donegate_worker.lease import WorkerLease
from donegate_worker.preview import chart_write


class Transcript(Data):
    messages: list[Message]
    # How many of the goal's inputs and batches of changes the messages cover.
    heard: int = 0
    batches: int = 0
    spent: Spent = Spent()


async def work_on_goal(context: WorkerContext, claim: WorkerLease, order: WorkOrder) -> Exit:
    goal = claim.goal
    adaptable = {item.source for item in order.manifests if item.adaptable}
    placed = await place_supplied(order.manifests, context.writer.kind, goal.opened)
    protected = {item.ref.key for item in placed if item.source not in adaptable}
    if (chart := chart_write(goal, order)) and goal.approved and not goal.approved.instructions:
        protected.add(chart.ref.key)
    write_tools = WriteTools(
        context,
        goal.opened.namespace,
        order.chart,
        partial(writes.under_goal, context, claim, protected, chart),
    )
    # Every tool is sent on every turn, so those for Helm and Prometheus are offered only where they come up.
    told = news(goal, order, 0, len(goal.work.batches))
    helm = bool(order.chart or re.search(r"(?i)helm|chart", told))
    metrics = context.settings.prometheus_url or re.search(r"(?i)prom|metric|monitor|alert|scrap", told)
    tools = [tool for tool in _reading(context, claim, order, helm) if metrics or tool.name != "promql"]
    tools += write_tools.tools(helm=helm) + GoalTools(context, claim, write_tools).for_goal()
    return await _run(context, claim, order, PROMPTS["goal"], tools)


async def talk(context: WorkerContext, claim: WorkerLease) -> Exit:
    opened = claim.goal.opened
    given = await context.private.load(claim.goal.id, opened.materials, Submission)
    order = WorkOrder(
        files=given.materials.files, workspace=given.materials.workspace, chart=given.materials.chart
    )
    write_tools = WriteTools(context, opened.namespace, order.chart, partial(writes.in_chat, context, claim))
    tools = (
        _reading(context, claim, order, True)
        + write_tools.tools(helm=True)
        + GoalTools(context, claim, write_tools).for_chat()
    )
    return await _run(context, claim, order, PROMPTS["chat"], tools)


def _reading(context: WorkerContext, claim: WorkerLease, order: WorkOrder, helm: bool) -> list[Tool]:
    return read_tools(
        context.link.reader,
        claim.goal.opened.namespace,
        files=order.files | (order.chart.values if order.chart else {}),
        workspace=order.workspace,
        prometheus_url=context.settings.prometheus_url,
        helm=context.helm if helm else None,
        charts={order.chart.name: archive_of(order.chart)} if order.chart else {},
    )


async def _run(
    context: WorkerContext, claim: WorkerLease, order: WorkOrder, system: str, tools: list[Tool]
) -> Exit:
    goal, model = claim.goal, require_model("worker", context.settings)
    saved = Transcript(messages=[{"role": "system", "content": system}])
    if goal.work.transcript:
        saved = await context.private.load(goal.id, goal.work.transcript, Transcript)
    told = news(goal, order, saved.heard, saved.batches)
    if not told and saved.messages[-1]["role"] == "assistant":
        told = PROMPTS["go_on"]
    # A person's word renews the limits.
    renewed = any(
        isinstance(event, e.ReplyReceived | e.GoalProposed) for event in goal.work.inputs[saved.heard :]
    )
    before = Spent() if renewed else saved.spent
    paid: list[Usage] = []
    started = time.monotonic()

    async def on_turn(messages: list[Message], usage: tuple[Usage, ...]) -> None:
        paid.extend(usage)
        spent = before.plus(paid, time.monotonic() - started)
        transcript = Transcript(
            messages=messages, heard=len(goal.work.inputs), batches=len(claim.goal.work.batches), spent=spent
        )
        name = await context.private.save(goal.id, transcript)
        await claim.report(e.TurnRecorded(transcript=name, usage=usage, tools=_last_calls(messages)))

    return await run_tools(
        model,
        [*saved.messages, {"role": "user", "content": told}] if told else saved.messages,
        tools,
        Limits.of(context.settings),
        spent=before,
        on_turn=on_turn,
        on_call=partial(audit.publish, context.bus, goal.id),
    )


def _last_calls(messages: list[Message]) -> tuple[str, ...]:
    said = next((message for message in reversed(messages) if message["role"] != "tool"), {})
    return tuple(call["function"]["name"][:40] for call in said.get("tool_calls") or ())
