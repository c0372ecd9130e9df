"""All that changes on a goal's page. Revisions never change, so they are fetched apart, and once."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import Field

from donegate.core.objects import Data
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome
from donegate.errors import BadInput, Refused
from donegate.goal import commands as c
from donegate.goal import decide
from donegate.goal import events as e
from donegate.goal.queries import GoalSummary
from donegate.goal.scope import Change
from donegate.goal.state import Goal
from donegate.goal.usage import Usage, total_cost
from donegate_web.logs import Log
from donegate_web.timeline import TimelineEntry, timeline


class Attempt(Data):
    attempt: int
    revision: int
    summary: str = Field(description="What the worker claimed")
    outcomes: tuple[Outcome, ...] = Field((), description="The latest, without the objects' versions")


class View(Data):
    goal: GoalSummary
    opened: e.OpeningEvent
    position: int
    objective: str
    orders: tuple[str, ...] = Field(description="Those that the goal would accept now")
    busy: bool = Field(description="The next move is a service's")
    chat: bool
    grading: bool
    via_git: bool
    proposed: int | None = Field(description="The revision that waits for a decision")
    approval: e.GoalApproved | None
    blocker: e.GoalBlocked | None
    retrying: str = Field(description="Why a step is being tried again")
    offer: e.ChangesOffered | None
    offer_accepted: bool
    conclusion: e.OfferConcluded | None
    undone: bool
    answer: str
    checklist: tuple[e.ChecklistItem, ...]
    attempts: tuple[Attempt, ...]
    regression: e.GoalRegressed | None
    watched_until: datetime | None
    waived: tuple[Criterion, ...]
    overrides: tuple[Change, ...]
    written: int = Field(description="How many objects it has changed")
    usage: tuple[Usage, ...]
    cost: float | None
    timeline: tuple[TimelineEntry, ...]


def view_of(log: Log) -> View:
    goal, done = log.goal, log.goal.completion
    is_over = goal.ending and not goal.is_chat and not _blocked_since_ending(log)
    blocker = None if is_over else goal.blocker
    return View(
        goal=GoalSummary.of(goal),
        orders=tuple(_open_orders(goal)),
        busy=goal.is_busy,
        chat=goal.is_chat,
        grading=goal.grading.staged is not None,
        proposed=goal.proposal.revision if goal.proposal else None,
        blocker=blocker and blocker.model_copy(update={"outcomes": ()}),
        retrying=goal.retry.error if isinstance(goal.retry, e.StepFailed) else "",
        attempts=_attempts(log.events),
        watched_until=done.watched_until if done and not goal.grading.watch_ended else None,
        waived=done.waived if done else (),
        overrides=done.overrides if done else (),
        written=len(goal.written),
        cost=total_cost(goal.usage),
        timeline=tuple(timeline(log.events)),
        **{name: getattr(goal, name) for name in _AS_THEY_ARE},
    )


_AS_THEY_ARE = (
    *("opened", "position", "objective", "via_git", "approval", "offer", "offer_accepted"),
    *("conclusion", "undone", "answer", "checklist", "regression", "usage"),
)


def _blocked_since_ending(log: Log) -> bool:
    """As an undo can be."""
    signs = (e.GoalBlocked, e.GoalComplete, e.UserEvent)
    return isinstance(
        next(event for event in reversed(log.events) if isinstance(event, signs)), e.GoalBlocked
    )


def _open_orders(goal: Goal) -> Iterator[str]:
    """Asks the planner's own rules, so that the page cannot disagree with them."""
    sample: dict[str, Any] = {
        "revision": goal.planning.revisions,
        "offer": goal.offers.count,
        "text": "-",
        "feedback": "-",
    }
    for name, kind in c.COMMANDS.items():
        fields = {field: value for field, value in sample.items() if field in kind.model_fields}
        order = kind(goal_id=goal.id, by="-", **fields)
        try:
            if decide.decide(goal, order, "-" if kind is c.Edit else None):
                yield name
        except BadInput, Refused:
            continue


def _attempts(events: list[e.Event]) -> tuple[Attempt, ...]:
    staged: dict[int, e.CompletionStaged] = {}
    found: dict[int, tuple[Outcome, ...]] = {}
    for event in events:
        match event:
            case e.CompletionStaged():
                staged[event.attempt] = event
            case e.GradingEvent():
                found[event.attempt] = event.outcomes
            case e.GoalComplete():
                found[event.attempt] = event.criteria
            case e.GoalBlocked() if event.outcomes and staged:
                found[max(staged)] = event.outcomes
    return tuple(
        Attempt(
            attempt=number,
            revision=event.revision,
            summary=event.summary,
            outcomes=tuple(outcome.model_copy(update={"objects": ()}) for outcome in found.get(number, ())),
        )
        for number, event in staged.items()
    )
