"""Answers `donegate.query.<name>`."""

import json
from base64 import b64encode
from contextlib import aclosing
from typing import Any

from pydantic import BaseModel

from donegate.bus import wire
from donegate.core.masking import learn_and_mask, mask_text
from donegate.core.payloads import parse
from donegate.core.yaml import dump
from donegate.errors import BadInput, DonegateError
from donegate.goal import queries as q
from donegate.goal.scope import diff_of
from donegate.goal.state import Goal
from donegate.goal.writes import ObjectWrite, WriteRecord
from donegate.k8s.clean import without_noise
from donegate_planner.api.index import GoalIndex
from donegate_planner.context import PlannerContext

_PAGE_OF_TEXT = 700_000
_PAGE_OF_CRITERIA = 400_000


async def answer(context: PlannerContext, index: GoalIndex, subject: str, payload: bytes) -> BaseModel:
    payload = payload or b"{}"
    match name := subject.rpartition(".")[2]:
        case "list":
            return await index.page(parse(q.ListQuery, payload))
        case "events":
            return await _events(context, parse(q.EventsQuery, payload))
        case "part":
            part = parse(q.PartQuery, payload)
            return q.Part(
                data=b64encode(await context.goals.parts.chunk(part.goal_id, part.name, part.index)).decode()
            )
        case "setup":
            return await _setup(context)
        case "goal" | "diff" | "manifests":
            query = parse(q.GoalQuery, payload)
            goal = await context.goals.load(query.goal_id)
            if name == "goal":
                return _report(goal, query.offset)
            return _page(_diff(goal) if name == "diff" else await _manifests(context, goal), query.offset)
    raise BadInput(f"{name} is not a query: ask for list, goal, events, part, diff, manifests or setup")


async def _events(context: PlannerContext, query: q.EventsQuery) -> q.EventsPage:
    events: list[dict[str, Any]] = []
    size = 0
    async with aclosing(context.goals.messages(query.goal_id, query.after)) as messages:
        async for message, fields in messages:
            size += len(message.data) + 40
            if events and size > wire.MAX_EVENT:
                return q.EventsPage(events=tuple(events), more=True)
            events.append(fields | {"sequence": message.sequence})
    return q.EventsPage(events=tuple(events), more=False)


def _report(goal: Goal, offset: int) -> q.GoalReport:
    report = q.report(goal)
    end, size = offset, 0
    while end < len(report.criteria) and size < _PAGE_OF_CRITERIA:
        size += len(report.criteria[end].model_dump_json().encode())
        end += 1
    rest = end if end < len(report.criteria) else None
    return report.model_copy(update={"criteria": report.criteria[offset:end], "next": rest})


def _page(text: str, offset: int) -> q.TextPage:
    # Each page renders the whole text, so pages are large. JSON may spell a character in six bytes.
    fits = len(json.dumps(text[offset : offset + _PAGE_OF_TEXT])) <= wire.MAX_EVENT
    end = offset + (_PAGE_OF_TEXT if fits else _PAGE_OF_TEXT // 6)
    return q.TextPage(text=text[offset:end], next=end if end < len(text) else None)


def _diff(goal: Goal) -> str:
    shown = goal.offer or goal.latest
    return diff_of(shown.changes) if shown else ""


async def _manifests(context: PlannerContext, goal: Goal) -> str:
    """Each object as it was last applied. One that was patched is given whole, as the patch left it."""
    documents: dict[str, str] = {}
    for batch in goal.work.batches:
        done = (
            {result.ref for result in batch.finished.results if result.result != "failed"}
            if batch.finished
            else set()
        )
        for write in (await context.private.load(goal.id, batch.started.record, WriteRecord)).writes:
            if write.ref not in done:
                continue
            if not isinstance(write, ObjectWrite):
                chart = f" from {write.chart.name} {write.chart.version}" if write.chart else ""
                documents[write.ref.key] = (
                    f"# helm {write.action} {write.release} in {write.namespace}{chart}\n"
                )
            elif write.action == "delete":
                documents[write.ref.key] = f"# deleted {write.ref}\n"
            elif write.action != "patch":
                documents[write.ref.key] = dump(learn_and_mask(without_noise(write.body)))
            elif not write.restart:
                documents[write.ref.key] = dump(learn_and_mask(without_noise(write.after or {})))
    return mask_text("---\n".join(documents.values()))


async def _setup(context: PlannerContext) -> q.Setup:
    models = {
        "planner": context.model and context.model.name,
        "worker": context.worker_model and context.worker_model.name,
    }
    about: dict[str, Any] = {"models": models, "jurors": context.jury.names}
    try:
        return q.Setup(
            cluster=await context.link.identity(),
            default_namespace=context.link.api.default_namespace,
            **about,
        )
    except DonegateError as error:
        return q.Setup(cluster=None, cluster_error=error.message, default_namespace="default", **about)
