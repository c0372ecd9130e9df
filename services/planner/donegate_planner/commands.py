"""Answers `donegate.command.<name>` and takes `donegate.tasks`. An answer means that the event is stored."""

import asyncio
import hashlib
from typing import Any

from donegate import telemetry
from donegate.bus.deliveries import Delivery
from donegate.cluster.link import require_same_target
from donegate.cluster.masking import learn
from donegate.errors import BadInput, Refused
from donegate.goal import commands as c
from donegate.goal import events as e
from donegate.goal import orders
from donegate.goal.state import Goal
from donegate.goal.work_order import Submission
from donegate.manifests.read import read_manifests
from donegate.manifests.supplied import values_of
from donegate.models.model import require_model
from donegate.payloads import parse
from donegate_planner import deletion, targets, uploads
from donegate_planner.desk import Desk
from donegate_planner.storage import Room, require_kept

# Stopping work is always allowed, whichever cluster this planner sees.
_HARMLESS = (c.Pause, c.Clear, c.Dismiss)
_READ_INLINE = 50_000


class Commands:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._room = Room(desk)

    async def answer(self, subject: str, payload: bytes) -> dict[str, Any]:
        name = subject.rpartition(".")[2]
        if name == "upload":
            await self._room.require(len(payload))
            await uploads.keep(self._desk.bus, parse(c.Upload, payload))
            return {}
        if name == "delete":
            await deletion.delete(self._desk, parse(c.Delete, payload))
            return {}
        if name == "submit":
            goal = await self._submit(parse(c.Submit, payload))
        elif name == "renew":
            renewal = parse(c.Renew, payload)
            goal = await self._desk.goals.append(
                renewal.goal_id, lambda now: orders.renew(now, renewal.holder)
            )
        elif name in c.ORDERS:
            goal = await self._order(parse(c.ORDERS[name], payload))
        else:
            raise BadInput(
                f"{name[:40]} is not a command: send submit, upload, renew, delete, {', '.join(c.ORDERS)}"
            )
        return {"goal_id": goal.id, "status": goal.status}

    async def take_task(self, delivery: Delivery) -> None:
        await self._submit(parse(c.Submit, delivery.data))

    async def _submit(self, command: c.Submit) -> Goal:
        with telemetry.span("planner submit", {"donegate.goal.id": command.goal_id}, kind="SERVER"):
            return await self._open(command)

    async def _open(self, command: c.Submit) -> Goal:
        desk = self._desk
        materials = await uploads.materials_of(desk.bus, command)
        content = (
            command.model_dump_json(exclude={"upload", "target", "lease", *c.Materials.model_fields})
            + materials.model_dump_json()
        )
        submission = Submission(materials=materials, digest=hashlib.sha256(content.encode()).hexdigest())
        stored_as = None
        if not (goal := await desk.goals.find(command.goal_id)):
            await self._room.require(len(content))
            await self._admit(command, materials)
            target = await targets.for_new_goal(desk, command.target)
            stored_as = await desk.private.save(command.goal_id, submission)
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
            goal = await desk.goals.open(command.goal_id, opened)
        if goal.opened.materials != stored_as:
            if command.target:
                require_same_target(goal.opened.target, command.target)
            first = await desk.private.load(goal.id, goal.opened.materials, Submission)
            if first.digest != submission.digest:
                raise Refused(
                    f"request_id is already that of goal {goal.id}, which has other content", code="conflict"
                )
        return goal

    async def _admit(self, command: c.Submit, materials: c.Materials) -> None:
        has_task = bool(command.task.strip())
        found = await _count_objects(materials, attachments=has_task or bool(materials.criteria))
        if has_task and not (command.chat or materials.criteria):
            require_model("planner", self._desk.settings)
        if has_task or (materials.criteria and not found):
            require_model("worker", self._desk.settings)
        elif not found:
            raise BadInput(f"there are no Kubernetes objects in {', '.join(materials.files) or 'the upload'}")

    async def _order(self, order: c.Order) -> Goal:
        goal = await self._desk.goals.load(order.goal_id)
        name = f"planner {type(order).__name__.lower()}"
        with telemetry.span(name, {"donegate.goal.id": goal.id}, parent=goal.opened.trace, kind="SERVER"):
            return await self._decide(goal, order)

    async def _decide(self, goal: Goal, order: c.Order) -> Goal:
        desk = self._desk
        require_kept(goal, desk.settings.retention)
        if not isinstance(order, _HARMLESS):
            require_same_target(goal.opened.target, await targets.of_stack(desk))
        if isinstance(order, c.Reject) or (type(order) is c.Amend and order.text.strip()):
            require_model("planner", desk.settings)
        stored_as = None
        if (
            isinstance(order, c.WithMaterials)
            and not (materials := await uploads.materials_of(desk.bus, order)).empty
        ):
            await _count_objects(materials, attachments=True)
            stored_as = await desk.private.save(order.goal_id, Submission(materials=materials))
        return await desk.goals.append(order.goal_id, lambda goal: orders.decide(goal, order, stored_as))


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
