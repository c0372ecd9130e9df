"""Reads the log templates of a workload's pods."""

from dataclasses import dataclass

from donegate.checks.cluster_view import gather
from donegate.checks.context import CheckContext
from donegate.checks.log_templates import Template
from donegate.checks.probes import LogTemplatesProbe
from donegate.checks.types.requests.plan import is_simulated
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.fields import containers

# Replicas log alike.
MOST_PODS = 3
FEWEST_FAILURES = 3


@dataclass(frozen=True)
class ContainerLog:
    pod: Obj
    container: str
    has_finished: bool
    templates: tuple[Template, ...]

    def lasting(self) -> list[Template]:
        """Returns the errors that still recur, or that a finished container ended with."""
        errors = [one for one in self.templates if one.is_error or self.refuses_all(one)]
        if self.has_finished:
            # A script often prints one more line, such as "done", whatever happened.
            return [template for template in errors if template.lines_after <= 2]
        return [template for template in errors if template.still_recurs]

    def refuses_all(self, line: Template) -> bool:
        """Returns whether a client keeps failing to log in, and the server has served nobody since."""
        if not line.request or line.request.status not in (401, 403) or line.is_plain_get:
            return False
        others = ((one.request, one.last) for one in self.templates if one.request)
        served = (seen for seen, last in others if seen.status < 400 and last >= line.first)
        return line.count >= FEWEST_FAILURES and all(seen.path in self.probe_paths for seen in served)

    @property
    def probe_paths(self) -> set[str]:
        specs = FieldPath(self.pod).at("spec.containers")
        probes = ("readinessProbe", "livenessProbe", "startupProbe")
        return {spec[probe].at("httpGet.path").text for spec in specs for probe in probes}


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
