"""Detects failing liveness probes. Such a pod stays Ready until the kubelet kills its container."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from donegate.checks.cluster_view import Unreadable
from donegate.checks.context import CheckContext
from donegate.checks.results import CheckResult, named, waiting, warning
from donegate.checks.types.healthy.namespace_state import events_about
from donegate.checks.types.healthy.status_lag import status_lag
from donegate.core.objects import Obj, dig
from donegate.k8s.fields import EPOCH, created, parse_time, reason_text

# A misconfigured probe kills a container within this time, so older ones are not checked.
_RECENT_START = timedelta(minutes=10)
# The longest wait for a first probe, or after a failed one. More would delay correct work.
_LONGEST_WAIT = timedelta(seconds=75)
_SOON = timedelta(seconds=25)
# A margin for a run that lasts a little longer than the previous one, or for a slow kubelet.
_RETRY_MARGIN = timedelta(seconds=60)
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
        return max(parse_time(dig(self.status, "state", "running", "startedAt")), created(self.pod))

    @property
    def period(self) -> timedelta:
        return timedelta(seconds=self.probe.get("periodSeconds", 10) + self.probe.get("timeoutSeconds", 1))

    @property
    def time_to_kill(self) -> timedelta:
        return int(self.probe.get("failureThreshold", 3)) * self.period

    @property
    def is_proven(self) -> bool:
        """Whether the readiness or startup probe, which has passed, tests the same thing."""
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
        return waiting("healthy/liveness-probe", self.pod, field, "a passing probe", found, until)


def liveness(pods: list[Obj], context: CheckContext, stable_for: float | None) -> CheckResult:
    """Checks pods that passed the stability window. With `stable_for`, it does not wait for a first probe."""
    containers = [probed for pod in pods for probed in _probed(pod)]
    if failing := _about_to_be_killed(containers, context, expect_repeat=stable_for is None):
        return failing
    return _not_probed_yet(containers, context) if stable_for is None else CheckResult("ok", "")


def _about_to_be_killed(
    containers: list[_Probed], context: CheckContext, expect_repeat: bool
) -> CheckResult | None:
    # Events are optional evidence. Without access to them, only the pods are checked.
    with suppress(Unreadable):
        for probed in (one for one in containers if context.now - one.started < _RECENT_START):
            for event in filter(probed.is_subject_of, events_about(probed.pod, context)):
                until = _suspect_until(event, probed, expect_repeat)
                if context.now < until:
                    return probed.waiting(reason_text(event), until)
    return None


def _suspect_until(event: Obj, probed: _Probed, expect_repeat: bool) -> datetime:
    """Returns the time after which the probe counts as passing, if there is no new event."""
    message, seen = event.get("message", ""), parse_time(event.get("lastTimestamp"))
    is_kill, is_of_this_run = "failed liveness probe" in message, seen > probed.started
    if is_of_this_run and is_kill:
        return seen + _RECENT_START
    if is_of_this_run and message.startswith("Liveness probe failed"):
        return seen + max(2 * probed.period, min(probed.time_to_kill, _LONGEST_WAIT)) + status_lag(probed.pod)
    if is_kill and expect_repeat and not probed.is_proven:
        # The kubelet drops a pod's events after the first 25, so a new failure may show only as a restart.
        run = dig(probed.status, "lastState", "terminated", default={})
        lasted = parse_time(run.get("finishedAt")) - parse_time(run.get("startedAt"))
        return probed.started + min(lasted + _RETRY_MARGIN, _RECENT_START)
    return EPOCH


def _not_probed_yet(containers: list[_Probed], context: CheckContext) -> CheckResult:
    """Waits for the first liveness probe, since a wrong one shows nothing during initialDelaySeconds."""
    notes = []
    for probed in containers:
        name = probed.container["name"]
        initial = timedelta(seconds=probed.probe.get("initialDelaySeconds", 0))
        # A busy kubelet sends events late. If the probe could kill soon, wait until it would have.
        fatal = initial + probed.time_to_kill
        delay = fatal if fatal <= _SOON else initial + probed.period
        reported_by = probed.started + delay + status_lag(probed.pod)
        if context.now >= reported_by or probed.is_proven:
            continue
        if delay <= _LONGEST_WAIT and context.goal.is_out_of_time:
            found = f"the timeout ended before the liveness probe of container {name} was seen to pass"
            return warning("healthy/short-watch", probed.pod, "status", "a passing liveness probe", found)
        if delay <= _LONGEST_WAIT:
            found = f"ready, but the liveness probe of container {name} has not passed yet"
            return probed.waiting(found, reported_by)
        notes.append(f"{named(probed.pod)}: the first liveness probe of container {name} was not waited for")
    return CheckResult("ok", "", notes=tuple(notes[:1]))


def _probed(pod: Obj) -> Iterator[_Probed]:
    for section in ("containers", "initContainers"):
        specs = dig(pod, "spec", section, default=())
        probed = {spec["name"]: spec for spec in specs if spec.get("livenessProbe")}
        for status in dig(pod, "status", f"{section[:-1]}Statuses", default=()):
            if container := probed.get(status["name"]):
                yield _Probed(pod, section, container, status)
