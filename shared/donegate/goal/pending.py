"""Computes each service's pending work from a goal's state, so that a redelivered event has no effect."""

from datetime import datetime
from typing import NamedTuple

from donegate.goal.state import Goal


class PendingWork(NamedTuple):
    """Identifies one piece of work. Running work is cancelled when the pending work no longer equals it."""

    name: str
    step: tuple[int, ...] = ()


def for_planner(goal: Goal) -> PendingWork | None:
    return PendingWork("draft", (goal.planning.requests_made,)) if goal.status == "drafting" else None


def for_worker(goal: Goal) -> PendingWork | None:
    if goal.offer and goal.offers.accepted:
        return PendingWork("carry_out", (goal.offer.offer,))
    if goal.offers.undo_requested:
        return PendingWork("offer_undo", (goal.epoch,))
    if goal.work.awaits_agent:
        return PendingWork("chat", (goal.offers.count,))
    if goal.status == "active" and goal.approved and goal.has_baseline and not goal.grading.staged:
        return PendingWork("work", (goal.approved.revision, goal.work.attempts))
    if goal.open_batch and not goal.block:
        return PendingWork("resolve")
    return None


def for_grader(goal: Goal) -> PendingWork | None:
    if goal.status != "active" or not goal.approved:
        return None
    if not goal.has_baseline:
        return PendingWork("baseline", (goal.approved.revision,))
    return PendingWork("grade", (goal.grading.staged.attempt, goal.epoch)) if goal.grading.staged else None


def for_watcher(goal: Goal, now: datetime) -> PendingWork | None:
    watched = goal.completion and not goal.grading.watch_ended and now < goal.completion.watched_until
    return PendingWork("watch") if watched else None
