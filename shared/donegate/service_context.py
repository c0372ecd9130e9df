"""The base of the planner's, the worker's and the grader's state, which each shares between goals."""

from functools import cached_property

from donegate.bus.connection import Bus
from donegate.bus.goal_log import GoalLog
from donegate.cluster.connection import ClusterConnection
from donegate.settings import Settings
from donegate.verify.verifier import Verifier


class ServiceContext:
    def __init__(self, name: str, bus: Bus, settings: Settings) -> None:
        self.bus = bus
        self.settings = settings
        self.goals = GoalLog(bus, name)
        self.connection = ClusterConnection(settings.kubeconfig, settings.context)

    @cached_property
    def verifier(self) -> Verifier:
        return Verifier(self.connection.reader, self.settings)

    async def close(self) -> None:
        if "verifier" in vars(self):
            await self.verifier.close()
        await self.connection.close()
