"""Answers `donegate.command.<name>` and takes `donegate.tasks`. An answer means that the event is stored."""

import asyncio
import hashlib
from typing import Any

from donegate import telemetry
from donegate.bus.deliveries import Delivery
from donegate.cluster.connection import require_same_target
from donegate.core.masking import learn
from donegate.core.payloads import parse
from donegate.errors import BadInput, Refused
from donegate.goal import commands as c
from donegate.goal import decide
from donegate.goal import events as e
from donegate.goal.state import Goal
from donegate.goal.work_order import Submission
from donegate.llm.model import require_model
from donegate.manifests.read import read_manifests
from donegate.manifests.supplied import values_of
from donegate_planner.api import deletion, targets, uploads
from donegate_planner.context import PlannerContext
from donegate_planner.storage import StorageGuard, require_kept

# Stopping work is always allowed, whichever cluster this planner sees.
_HARMLESS = (c.Pause, c.Clear, c.Dismiss)
_READ_INLINE = 50_000


class Commands:
    def __init__(self, context: PlannerContext) -> None:
        self._context = context
        self._room = StorageGuard(context)

    async def answer(self, subject: str, payload: bytes) -> dict[str, Any]:
        name = subject.rpartition(".")[2]
        if name == "upload":
            await self._room.require(len(payload))
            await uploads.keep(self._context.bus, parse(c.Upload, payload))
            return {}
        if name == "delete":
            await deletion.delete(self._context, parse(c.Delete, payload))
            return {}
        if name == "submit":
            goal = await self._submit(parse(c.Submit, payload))
        elif name == "renew":
            renewal = parse(c.Renew, payload)
            goal = await self._context.goals.append(
                renewal.goal_id, lambda now: decide.renew(now, renewal.holder)
            )
        elif name in c.COMMANDS:
            goal = await self._order(parse(c.COMMANDS[name], payload))
        else:
            raise BadInput(
                f"{name[:40]} is not a command: send submit, upload, renew, delete, {', '.join(c.COMMANDS)}"
            )
        return {"goal_id": goal.id, "status": goal.status}

    async def take_task(self, delivery: Delivery) -> None:
        await self._submit(parse(c.Submit, delivery.data))

    async def _submit(self, command: c.Submit) -> Goal:
        with telemetry.span("planner submit", {"donegate.goal.id": command.goal_id}, kind="SERVER"):
            return await self._open(command)

    async def _open(self, command: c.Submit) -> Goal:
        context = self._context
        materials = await uploads.materials_of(context.bus, command)
        content = (
            command.model_dump_json(exclude={"upload", "target", "lease", *c.Materials.model_fields})
            + materials.model_dump_json()
        )
        submission = Submission(materials=materials, digest=hashlib.sha256(content.encode()).hexdigest())
        stored_as = None
        if not (goal := await context.goals.find(command.goal_id)):
            await self._room.require(len(content))
            await self._admit(command, materials)
            target = await targets.for_new_goal(context, command.target)
            stored_as = await context.private.save(command.goal_id, submission)
            opened = (e.ChatOpened if command.chat else e.GoalSubmitted)(
                task=command.task.strip(),
                namespace=command.namespace or target.namespace,
                namespace_given=command.namespace is not None,
                cluster=target.cluster,
                user=target.user,
                trace=telemetry.traceparent_or_new(),
                materials=stored_as,
                file_names=tuple(materials.files)[:100],
                **{
                    name: getattr(command, name)
                    for name in ("by", "request_id", "labels", "timeout", "keep", "allow", "lease")
                },
            )
            goal = await context.goals.open(command.goal_id, opened)
        if goal.opened.materials != stored_as:
            if command.target:
                require_same_target(goal.opened.target, command.target)
            first = await context.private.load(goal.id, goal.opened.materials, Submission)
            if first.digest != submission.digest:
                raise Refused(
                    f"request_id is already that of goal {goal.id}, which has other content", code="conflict"
                )
        return goal

    async def _admit(self, command: c.Submit, materials: c.Materials) -> None:
        has_task = bool(command.task.strip())
        found = await _count_objects(materials, attachments=has_task or bool(materials.criteria))
        if has_task and not (command.chat or materials.criteria):
            require_model("planner", self._context.settings)
        if has_task or (materials.criteria and not found):
            require_model("worker", self._context.settings)
        elif not found:
            raise BadInput(f"there are no Kubernetes objects in {', '.join(materials.files) or 'the upload'}")

    async def _order(self, order: c.Command) -> Goal:
        goal = await self._context.goals.load(order.goal_id)
        name = f"planner {type(order).__name__.lower()}"
        with telemetry.span(name, {"donegate.goal.id": goal.id}, parent=goal.opened.trace, kind="SERVER"):
            return await self._decide(goal, order)

    async def _decide(self, goal: Goal, order: c.Command) -> Goal:
        context = self._context
        require_kept(goal, context.settings.retention)
        if not isinstance(order, _HARMLESS):
            require_same_target(goal.opened.target, await targets.of_stack(context))
        if isinstance(order, c.Reject) or (type(order) is c.Amend and order.text.strip()):
            require_model("planner", context.settings)
        stored_as = None
        if (
            isinstance(order, c.WithMaterials)
            and not (materials := await uploads.materials_of(context.bus, order)).empty
        ):
            await _count_objects(materials, attachments=True)
            stored_as = await context.private.save(order.goal_id, Submission(materials=materials))
        return await context.goals.append(order.goal_id, lambda goal: decide.decide(goal, order, stored_as))


async def _count_objects(materials: c.Materials, *, attachments: bool) -> int:
    """Refuses what cannot be read. Learns the Secrets, to mask them in the person's words too."""

    def read() -> int:
        manifests = read_manifests(materials.files, attachments=attachments)
        for manifest in manifests:
            learn(manifest.obj)
        if materials.chart:
            values_of(materials.chart)
        return len(manifests) + bool(materials.chart)

    return read() if sum(map(len, materials.files.values())) < _READ_INLINE else await asyncio.to_thread(read)
