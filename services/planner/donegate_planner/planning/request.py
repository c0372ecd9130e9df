"""What people have asked for since the last revision, laid over that revision's work order."""

import asyncio
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from donegate.core.objects import Ref
from donegate.core.text import listed
from donegate.criteria.criterion import Criterion
from donegate.goal import events as e
from donegate.goal.commands import Materials
from donegate.goal.scope import Scope
from donegate.goal.state import Goal
from donegate.goal.work_order import Submission, SuppliedObject, WorkOrder, learn_order
from donegate.manifests.read import read_manifests
from donegate.verify.compile import in_namespace
from donegate_planner.context import PlannerContext


@dataclass
class PlanRequest:
    order: WorkOrder
    allow: Scope
    # In order, each with who or what it comes from.
    words: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    new_files: list[str] = field(default_factory=list)
    # Whether criteria must be derived again.
    inputs_changed: bool = False
    # An edit replaces all criteria. A rubric adds to them, or replaces those with its ids.
    criteria: list[Criterion] | None = None
    is_edit: bool = False


async def gather(context: PlannerContext, goal: Goal) -> PlanRequest:
    base = goal.latest
    brief = PlanRequest(
        await context.private.load(goal.id, base.order, WorkOrder) if base else WorkOrder(), Scope()
    )
    refusal = ""
    for request in goal.planning.requests:
        if (name := getattr(request, "materials", None)) is not None:
            materials = (await context.private.load(goal.id, name, Submission)).materials
            await _add(brief, materials, goal, refusal)
            brief.is_edit = isinstance(request, e.EditRequested) or (brief.is_edit and not materials.criteria)
        refusal = request.reason if isinstance(request, e.GoalBlocked) and request.code == "bad_input" else ""
        _hear(brief, request)
    await asyncio.to_thread(learn_order, brief.order)
    return brief


def _hear(brief: PlanRequest, request: e.Event) -> None:
    match request:
        case e.GoalSubmitted():
            said = ("Task", request.task)
        case e.AmendmentRequested() | e.ReplyReceived():
            said = ("The person adds", request.text)
        case e.ProposalRejected():
            said = ("The person rejected the proposal", request.feedback)
        case e.GoalBlocked(code="question"):
            said = ("The planner asked", request.reason)
        case e.PreviewOutdated():
            brief.notes.append(f"Asked again: {request.reason}.")
            brief.inputs_changed = True
            return
        case _:
            return
    if said[1].strip():
        brief.words.append(said)
    if isinstance(request, e.GoalSubmitted | e.AmendmentRequested):
        brief.allow = Scope.union([brief.allow, request.allow])


async def _add(brief: PlanRequest, materials: Materials, goal: Goal, refusal: str) -> None:
    """A file replaces the one of its name, and an object the one of its kind and name."""
    old, namespace = brief.order, goal.opened.namespace
    manifests = await asyncio.to_thread(read_manifests, materials.files, attachments=True)
    new = [SuppliedObject(obj=manifest.obj, source=manifest.source) for manifest in manifests]

    def identity(item: SuppliedObject) -> str:
        ref = Ref.of(item.obj)
        return ref.model_copy(update={"namespace": ref.namespace or namespace}).key

    refused = (item for item in old.manifests if refusal.startswith(f"{item.source}: "))
    corrected = [item for item in refused if any(_corrects(other, item) for other in new)]
    replaced = set(map(identity, new + corrected))
    kept = [
        item
        for item in old.manifests
        if file_of(item) not in materials.files and identity(item) not in replaced
    ]
    remaining = {*replaced, *map(identity, kept)}
    if dropped := [str(Ref.of(item.obj)) for item in old.manifests if identity(item) not in remaining]:
        brief.notes.append(f"No longer in the files, but not deleted from the cluster: {listed(dropped)}")
    outdated = {file_of(item) for item in old.manifests} - {file_of(item) for item in kept}
    brief.order = WorkOrder(
        manifests=(*kept, *new),
        chart=materials.chart or old.chart,
        chart_since=goal.planning.revisions + 1 if materials.chart else old.chart_since,
        files={name: text for name, text in old.files.items() if name not in outdated} | materials.files,
        workspace=materials.workspace or old.workspace,
    )
    brief.new_files += materials.files
    brief.inputs_changed |= bool(materials.files or materials.chart)
    if materials.criteria:
        brief.criteria = in_namespace(materials.criteria, namespace)


def _corrects(new: SuppliedObject, refused: SuppliedObject) -> bool:
    """An object that was refused for its kind or namespace comes back under another identity."""
    ours, theirs = Ref.of(new.obj), Ref.of(refused.obj)
    return (
        ours.name == theirs.name and SequenceMatcher(a=ours.kind.lower(), b=theirs.kind.lower()).ratio() > 0.8
    )


def file_of(item: SuppliedObject) -> str:
    return item.source.rpartition(":")[0]
