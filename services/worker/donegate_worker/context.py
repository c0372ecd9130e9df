"""Holds the worker's connections and stores, shared by all goals."""

from functools import cached_property

from donegate.bus.blobs import Blobs
from donegate.bus.connection import Bus
from donegate.bus.writers import WriterIndex
from donegate.cluster.helm.program import Binary
from donegate.goal.assignment import Assignment
from donegate.goal.work_order import WorkOrder, learn_secrets
from donegate.service_context import ServiceContext
from donegate.settings import Settings
from donegate_worker.apply.helm.writer import Helm
from donegate_worker.apply.write_path import WritePath
from donegate_worker.apply.writer import Writer
from donegate_worker.lease import WorkerLease


class WorkerContext(ServiceContext):
    def __init__(self, bus: Bus, settings: Settings, helm: Binary, assignment: Assignment) -> None:
        super().__init__("worker", bus, settings)
        self.assignment = assignment
        self.private = Blobs(bus, "PRIVATE")
        self.writers = WriterIndex(self.goals)
        self._helm = helm

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.connection.api)

    @cached_property
    def helm(self) -> Helm:
        return Helm(self._helm, self.connection.api)

    def path(self, claim: WorkerLease) -> WritePath:
        return WritePath(claim, self.writer, self.helm, self.private)

    async def order(self, goal_id: str, name: str) -> WorkOrder:
        order = await self.private.load(goal_id, name, WorkOrder)
        learn_secrets(order)
        return order
