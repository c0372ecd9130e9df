"""A pod whose liveness probe is failing stays Ready until it is killed, often long after the window."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from donegate.checks.cluster_view import CheckResult, Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.results import named, waiting
from donegate.checks.types.healthy.namespace_state import events_about
from donegate.checks.types.healthy.status_lag import status_lag
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import LONG_AGO, created, explained, moment

# A probe that is simply wrong kills well within this time, so older containers need no look at events.
_YOUNG = timedelta(minutes=10)
# A longer wait, for a first probe or after a failed one, would hold up good work.
_LONGEST_WAIT = timedelta(seconds=75)
_SOON = timedelta(seconds=25)
# For a run that lasts a little longer than the last, on a node that has only now fallen behind.
_RELAPSE = timedelta(seconds=60)
_HANDLERS = ("httpGet", "tcpSocket", "exec", "grpc")


@dataclass(frozen=True)
class _Probed:
    """A container or sidecar that has a liveness probe."""

    pod: Obj
    section: str
    container: Obj
    status: Obj

    @property
    def probe(self) -> Obj:
        return dict(self.container["livenessProbe"])

    @property
    def started(self) -> datetime:
        return max(moment(dig(self.status, "state", "running", "startedAt")), created(self.pod))

    @property
    def period(self) -> timedelta:
        return timedelta(seconds=self.probe.get("periodSeconds", 10) + self.probe.get("timeoutSeconds", 1))

    @property
    def time_to_kill(self) -> timedelta:
        return int(self.probe.get("failureThreshold", 3)) * self.period

    @property
    def is_proven(self) -> bool:
        """A ready container has passed its readiness and startup probes, and so any that asks no more."""
        port = dig(self.probe, "tcpSocket", "port")
        return any(
            all(other.get(handler) == self.probe.get(handler) for handler in _HANDLERS)
            or (port is not None and port == dig(other, "httpGet", "port"))
            for other in filter(None, map(self.container.get, ("readinessProbe", "startupProbe")))
            if other.get("timeoutSeconds", 1) <= self.probe.get("timeoutSeconds", 1)
        )

    def is_subject_of(self, event: Obj) -> bool:
        path = f"spec.{self.section}{{{self.container['name']}}}"
        return bool(dig(event, "involvedObject", "fieldPath") == path)

    def waiting(self, found: str, until: datetime) -> CheckResult:
        field = f"spec.{self.section}[{self.container['name']}].livenessProbe"
        return waiting(self.pod, field, "a liveness probe that passes", found, until)


def liveness(pods: list[Obj], scene: CheckContext, stable_for: float | None) -> CheckResult:
    """For pods that have outlasted the window. Whoever set `stable_for` has said how long to wait."""
    containers = [probed for pod in pods for probed in _probed(pod)]
    if doomed := _about_to_be_killed(containers, scene, expect_relapse=stable_for is None):
        return doomed
    return _not_probed_yet(containers, scene) if stable_for is None else CheckResult("ok", "")


def _about_to_be_killed(
    containers: list[_Probed], scene: CheckContext, expect_relapse: bool
) -> CheckResult | None:
    # Events are extra evidence, so a grader that may not read them goes by the pods alone.
    with suppress(Unreadable):
        for probed in (one for one in containers if scene.now - one.started < _YOUNG):
            for event in filter(probed.is_subject_of, events_about(probed.pod, scene)):
                if scene.now < (until := _suspect_until(event, probed, expect_relapse)):
                    return probed.waiting(explained(event), until)
    return None


def _suspect_until(event: Obj, probed: _Probed, expect_relapse: bool) -> datetime:
    """From when on silence means that the probe passes again."""
    message, seen = event.get("message", ""), moment(event.get("lastTimestamp"))
    is_kill, is_of_this_run = "failed liveness probe" in message, seen > probed.started
    if is_of_this_run and is_kill:
        return seen + _YOUNG
    if is_of_this_run and message.startswith("Liveness probe failed"):
        return seen + max(2 * probed.period, min(probed.time_to_kill, _LONGEST_WAIT)) + status_lag(probed.pod)
    if is_kill and expect_relapse and not probed.is_proven:
        # The kubelet drops a pod's warnings after the first 25, so a relapse may show only as a restart.
        run = dig(probed.status, "lastState", "terminated", default={})
        lasted = moment(run.get("finishedAt")) - moment(run.get("startedAt"))
        return probed.started + min(lasted + _RELAPSE, _YOUNG)
    return LONG_AGO


def _not_probed_yet(containers: list[_Probed], scene: CheckContext) -> CheckResult:
    """A wrong probe shows nothing during its initial delay."""
    notes = []
    for probed in containers:
        name = probed.container["name"]
        initial = timedelta(seconds=probed.probe.get("initialDelaySeconds", 0))
        # A busy kubelet's events come late, so a probe that would kill soon is simply waited out.
        fatal = initial + probed.time_to_kill
        delay = fatal if fatal <= _SOON else initial + probed.period
        heard_by = probed.started + delay + status_lag(probed.pod)
        if scene.now >= heard_by or probed.is_proven:
            continue
        if delay <= _LONGEST_WAIT:
            found = f"ready, but the liveness probe of container {name} has yet to prove itself"
            return probed.waiting(found, heard_by)
        notes.append(f"{named(probed.pod)}: the first liveness probe of container {name} was not waited for")
    return CheckResult("ok", "", notes=tuple(notes[:1]))


def _probed(pod: Obj) -> Iterator[_Probed]:
    for section in ("containers", "initContainers"):
        probed = {
            one["name"]: one for one in dig(pod, "spec", section, default=()) if one.get("livenessProbe")
        }
        for status in dig(pod, "status", f"{section[:-1]}Statuses", default=()):
            if container := probed.get(status["name"]):
                yield _Probed(pod, section, container, status)
