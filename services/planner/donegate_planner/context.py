"""The connections, stores and models that the planner shares between goals."""

from functools import cached_property

from donegate.bus.blobs import Blobs
from donegate.bus.connection import Bus
from donegate.bus.goal_log import GoalLog
from donegate.cluster.connection import ClusterConnection
from donegate.cluster.helm.program import Binary
from donegate.cluster.helm.reader import HelmReader
from donegate.goal.assignment import Assignment
from donegate.jury.panel import Jury
from donegate.llm.model import model_for
from donegate.settings import Settings
from donegate.verify.verifier import Verifier


class PlannerContext:
    def __init__(self, bus: Bus, settings: Settings, helm: Binary, assignment: Assignment) -> None:
        self.assignment = assignment
        self.bus = bus
        self.settings = settings
        self.goals = GoalLog(bus, "planner")
        self.private = Blobs(bus, "PRIVATE")
        self.connection = ClusterConnection(settings.kubeconfig, settings.context)
        self.jury = Jury(bus, settings)
        self.model = model_for("planner", settings)
        self.worker_model = model_for("worker", settings)
        self._helm = helm

    @cached_property
    def helm(self) -> HelmReader:
        return HelmReader(self._helm, self.connection.api)

    @cached_property
    def verifier(self) -> Verifier:
        return Verifier(self.connection.reader, self.settings)

    async def close(self) -> None:
        if "verifier" in vars(self):
            await self.verifier.close()
        await self.connection.close()
