"""One criterion, followed over time."""

import logging
from collections.abc import Iterable
from functools import partial
from math import inf
from time import monotonic

from donegate.checks.cluster_view import CheckResult
from donegate.checks.registry import judge
from donegate.core.objects import Obj
from donegate.criteria.check_types import Healthy, HelmCheck, LogsCheck, Selection
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome, Result, Version
from donegate.verify.check_run import CheckRun
from donegate.verify.feed import Feed, Interrupted
from donegate.verify.informer import Informer
from donegate.verify.session import Cell, Session

log = logging.getLogger(__name__)

MAX_VERSIONS = 20
_RESULTS: dict[str, Result] = {"ok": "pass", "waiting": "fail", "broken": "fail", "unknown": "unknown"}
# These only mirror other objects, so their waiting is no sign that anything is under way.
_MIRRORS = ("Service", "Ingress", "HorizontalPodAutoscaler", "PodDisruptionBudget")
_STALLED_AFTER = 5.0
_OUTAGE_GRACE = 15.0

Judged = tuple[CheckResult, list[Obj]]


class Tracker(Cell[Judged]):
    def __init__(self, session: Session, criterion: Criterion, earlier: Outcome | None) -> None:
        super().__init__(session, partial(_judge, criterion))
        self.criterion = criterion
        self.judgement = CheckResult("unknown", "the cluster has not answered")
        self.outcome = _outcome(criterion.id, self.judgement, ())
        self.changed_at = monotonic()
        self._last_pass = earlier if earlier and earlier.outcome == "pass" else None

    def accept(self, value: Judged) -> None:
        self.value = value
        judgement, objects = value
        versions = tuple(map(Version.of, objects[:MAX_VERSIONS]))
        # A Job's TTL takes its pods too, and with them their logs.
        is_gone = judgement.may_arrive and (not objects or isinstance(self.criterion.check, LogsCheck))
        if is_gone and (gone := self._expired_jobs()):
            judgement, versions = (
                CheckResult("ok", f"{gone[0].ref} succeeded, and has since been removed"),
                gone,
            )
        if judgement.state == "ok" and (lost := self._interruption(Informer)):
            judgement = CheckResult("unknown", str(lost))
        is_news = judgement.state == "waiting" and judgement.reason != self.judgement.reason
        if judgement.state != self.judgement.state or (
            is_news and isinstance(self.criterion.check, Selection)
        ):
            self.changed_at = monotonic()
        self.judgement, self.outcome = judgement, _outcome(self.criterion.id, judgement, versions)
        if judgement.state == "ok" or objects:
            self._last_pass = self.outcome if judgement.state == "ok" else None
        self._session.goal.succeeded |= succeeded_jobs(self.criterion, self.outcome)
        self.wake_at(judgement.look_again_at)

    def _expired_jobs(self) -> tuple[Version, ...]:
        """A Job that was seen to succeed stays passed, in every criterion that it had passed."""
        versions = self._last_pass.objects if self._last_pass else ()
        return versions if all(version.uid in self._session.goal.succeeded for version in versions) else ()

    def _interruption(self, source: type[Feed] = Feed) -> Exception | None:
        errors = (feed.error for feed in self.feeds if isinstance(feed, source))
        return next((error for error in errors if isinstance(error, Interrupted)), None)

    def poll_every(self) -> float:
        """Often while it has just gone wrong, and less and less as that lasts."""
        return inf if self.judgement.state == "ok" else (monotonic() - self.changed_at) / 10

    def hope_until(self, others_are_broken: bool) -> float:
        """Until when this criterion is a reason to keep waiting."""
        settings, judgement = self._session.goal.settings, self.judgement
        if judgement.state == "ok" or self.criterion.check is None:
            return -inf
        if judgement.state == "waiting":
            is_stalled = others_are_broken and not self._is_under_way()
            return self.changed_at + _STALLED_AFTER if is_stalled else inf
        if judgement.state == "unknown":
            if self._interruption():
                return self.changed_at + _OUTAGE_GRACE
            return inf if judgement.look_again_at else self.changed_at + settings.broken_grace
        if not settings.fail_early:
            return inf
        # A goal's worker has finished. A deployment tool beside `verify` may not have.
        may_arrive = judgement.may_arrive and self._session.goal.context.baseline is None
        return self.changed_at + (settings.arrival_grace if may_arrive else settings.broken_grace)

    def _is_under_way(self) -> bool:
        objects = self.value[1] if self.value else []
        if isinstance(self.criterion.check, Healthy):
            return any(obj["kind"] not in _MIRRORS for obj in objects)
        return isinstance(self.criterion.check, HelmCheck)


def succeeded_jobs(criterion: Criterion, outcome: Outcome | None) -> set[str]:
    check = criterion.check
    if outcome is None or outcome.outcome != "pass" or not isinstance(check, Healthy):
        return set()
    return {version.uid for version in outcome.objects if version.ref.key.startswith("batch/Job/")}


def succeeded_earlier(criteria: Iterable[Criterion], outcomes: Iterable[Outcome]) -> set[str]:
    by_id = {outcome.id: outcome for outcome in outcomes}
    return {uid for criterion in criteria for uid in succeeded_jobs(criterion, by_id.get(criterion.id))}


def _judge(criterion: Criterion, look: CheckRun) -> Judged:
    if criterion.check is None:
        return CheckResult("unknown", "needs a jury: it has no check"), []
    try:
        return judge(criterion.check, look)
    except Exception as error:
        # One odd object, or a bug, costs one criterion its verdict and no more.
        log.debug("The check of %s failed", criterion.id, exc_info=True)
        return CheckResult("unknown", f"the check could not read what it found: {error!r}"), []


def _outcome(criterion_id: str, judgement: CheckResult, versions: tuple[Version, ...]) -> Outcome:
    return Outcome(
        id=criterion_id,
        outcome=_RESULTS[judgement.state],
        reason=judgement.reason,
        findings=judgement.findings,
        notes=judgement.notes,
        objects=versions,
        waiting=judgement.state == "waiting",
    )
