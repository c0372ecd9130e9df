"""Keeps the flaws that a failed goal left behind from counting as old when the deploy is run again."""

from donegate.bus.goal_log import GoalLog
from donegate.bus.writers import WriterIndex
from donegate.checks.context import Baseline, ServiceAnswers
from donegate.core.objects import Ref
from donegate.criteria.check_types import ObjectTarget
from donegate.goal.state import Goal
from donegate.verify.goal_context import baseline_of


async def without_leftovers(baseline: Baseline, goal: Goal, goals: GoalLog, writers: WriterIndex) -> Baseline:
    """If an unfinished goal was the last to write one of the objects, only flaws from before it are old."""
    if not (baseline.flaws or baseline.log_errors or any(one.failed for one in baseline.requests.values())):
        return baseline
    await writers.catch_up()
    seen: dict[str, Goal | None] = {}
    for ref in _targets(goal):
        written_at = writers.other_goals(ref, goal.id)
        for other_id in sorted(written_at, key=written_at.__getitem__, reverse=True):
            if other_id not in seen:
                seen[other_id] = await goals.find_undamaged(other_id)
            other = seen[other_id]
            if other and other.opened.cluster.same_as(goal.opened.cluster) and not other.offers.undone:
                break
        else:
            continue
        if not other.completion and not other.is_chat:
            baseline = _only_flaws_of(baseline_of(other) or Baseline(), baseline)
    return baseline


def _only_flaws_of(earlier: Baseline, baseline: Baseline) -> Baseline:
    """Drops the flaws, log errors and failed requests that the earlier baseline did not have."""

    def common(ours: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({*ours} & {*theirs}))

    log_errors = {
        key: common(ours, earlier.log_errors.get(key, ())) for key, ours in baseline.log_errors.items()
    }
    requests = {
        key: ours.model_copy(
            update={"failed": common(ours.failed, earlier.requests.get(key, ServiceAnswers()).failed)}
        )
        for key, ours in baseline.requests.items()
    }
    flaws = common(baseline.flaws, earlier.flaws)
    return baseline.model_copy(update={"flaws": flaws, "log_errors": log_errors, "requests": requests})


def _targets(goal: Goal) -> set[Ref]:
    checks = (criterion.check for criterion in goal.approved.criteria) if goal.approved else ()
    return {
        Ref(api_version=check.api_version, kind=check.kind, namespace=check.namespace, name=check.name)
        for check in checks
        if isinstance(check, ObjectTarget) and check.api_version and check.name
    }
