"""Reads the log templates of a workload's pods."""

from dataclasses import dataclass
from datetime import datetime

from donegate.checks.cluster_view import gather
from donegate.checks.context import CheckContext
from donegate.checks.log_templates import Template
from donegate.checks.probes import LogTemplatesProbe
from donegate.checks.types.requests.plan import is_simulated
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import containers

# Replicas log alike.
MOST_PODS = 3


@dataclass(frozen=True)
class ContainerLog:
    pod: Obj
    container: str
    has_finished: bool
    templates: tuple[Template, ...]

    def lasting(self, now: datetime) -> list[Template]:
        """Returns the errors that still recur, or that a finished container ended with."""
        errors = [template for template in self.templates if template.is_error]
        if self.has_finished:
            # A script often prints one more line, such as "done", whatever happened.
            return [template for template in errors if template.lines_after <= 2]
        return [template for template in errors if template.still_recurs(now)]


def logs_of(pods: list[Obj], context: CheckContext) -> list[ContainerLog]:
    """Reads the containers that run, and the main containers of a finished pod."""

    def read(item: tuple[Obj, Obj]) -> ContainerLog:
        pod, status = item
        metadata, has_finished = pod["metadata"], not dig(status, "state", "running")
        run = f"{metadata.get('uid')}/{status.get('restartCount')}/{has_finished}"
        probe = LogTemplatesProbe(metadata["namespace"], metadata["name"], status["name"], run, has_finished)
        return ContainerLog(pod, status["name"], has_finished, context.ask(probe))

    statuses = (
        (pod, status)
        for pod in sorted(pods, key=lambda pod: pod["metadata"]["name"])[:MOST_PODS]
        if not is_simulated(pod)
        for field, status in containers(pod)
        if dig(status, "state", "running") or (".init" not in field and dig(status, "state", "terminated"))
    )
    return gather(statuses, read)
