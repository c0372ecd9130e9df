"""What each event does to a goal. It judges nothing: an event in the log has happened."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from donegate.goal import events as e
from donegate.goal import pending
from donegate.goal.lease import Lease
from donegate.goal.state import Batch, Goal
from donegate.goal.usage import merged

Changes = dict[str, Any]

_NO_OFFER: Changes = {"undo_requested": False, "offer": None, "offer_accepted": False}
_NO_DRAFT: Changes = {"requests": (), "draft": None, "draft_block": None}
_ENDED: Changes = {"requests": (), "draft_block": None, "block": None, "paused": False}
_FRESH_START: Changes = {"block": None, "failed_attempts": 0, "deferrals": 0}
# These show that a step got through, so failures are counted anew.
_PROGRESS = (
    e.UserEvent,
    e.GoalProposed,
    e.BaselineRecorded,
    e.TurnRecorded,
    e.CompletionStaged,
    e.DeficiencyReported,
)


def fold(events: Iterable[e.Event], goal: Goal | None = None) -> Goal | None:
    for event in events:
        goal = evolve(goal, event)
    return goal


def evolve(goal: Goal | None, event: e.Event) -> Goal:
    if goal is None:
        return _opened(event)
    changes = (
        _by_people(goal, event) or _planning(goal, event) or _working(goal, event) or _grading(goal, event)
    )
    return replace(goal, **(_bookkeeping(goal, event) | changes))


def _opened(event: e.Event) -> Goal:
    if isinstance(event, e.ChatOpened):
        return Goal(
            event, event.at, ending="answered", inputs=(event,), awaits_agent=True, lease=_lease(event)
        )
    if isinstance(event, e.GoalSubmitted):
        return Goal(event, event.at, requests=(event,), requests_made=1, lease=_lease(event))
    raise ValueError(f"the log of goal {event.goal_id} starts with {event.type}")


def _lease(order: e.UserEvent) -> Lease | None:
    if order.lease is None:
        return None
    return Lease(holder=order.lease.holder, seconds=order.lease.seconds, renewed_at=order.at)


def _bookkeeping(goal: Goal, event: e.Event) -> Changes:
    changes: Changes = {"updated_at": event.at, "position": event.position}
    if event.usage:
        changes["usage"] = merged(goal.usage + event.usage)
    if isinstance(event, _PROGRESS):
        changes |= {"failures": 0, "retry": None}
    if isinstance(event, e.UserEvent):
        changes["epoch"] = goal.epoch + 1
        if event.request_id:
            changes["request_ids"] = goal.request_ids | {(event.by, event.type, event.request_id)}
        # Whoever sets the goal going takes it over. Stopping it does not hand it to a long-running stack.
        if not isinstance(event, e.GoalPaused | e.GoalCleared):
            changes["lease"] = _lease(event)
    if isinstance(event, e.LeaseRenewed) and goal.lease:
        changes["lease"] = goal.lease.model_copy(update={"renewed_at": event.at})
    if isinstance(event, e.WorkerEvent) and event.checklist is not None:
        changes["checklist"] = event.checklist
    return changes


def _redraft(goal: Goal, request: e.Event) -> Changes:
    # The planner needs its question beside the answer.
    requests = (*goal.requests, *filter(None, [goal.draft_block]), request)
    return {"requests": requests, "requests_made": goal.requests_made + 1, "draft_block": None}


def _by_people(goal: Goal, event: e.Event) -> Changes:
    match event:
        case e.GoalApproved() if goal.draft:
            agreed = {"approved": goal.draft, "approval": event, "inputs": (*goal.inputs, goal.draft)}
            return (
                _NO_DRAFT
                | _NO_OFFER
                | _FRESH_START
                | agreed
                | {"staged": None, "outcomes": (), "via_git": event.via_git}
            )
        case e.EditRequested() | e.ProposalRejected() | e.AmendmentRequested():
            return _NO_OFFER | _redraft(goal, event)
        case e.GoalDismissed():
            return _NO_DRAFT | ({} if goal.approved else {"ending": "dismissed", "paused": False})
        case e.ReplyReceived() if goal.requests:
            return _redraft(goal, event)
        case e.ReplyReceived():
            heard = {"inputs": (*goal.inputs, event), "awaits_agent": goal.is_chat}
            return _NO_OFFER | _FRESH_START | heard | {"via_git": goal.via_git or event.via_git}
        case e.GoalPaused():
            return _NO_OFFER | {"paused": not goal.ending, "awaits_agent": False}
        case e.GoalResumed():
            return _NO_OFFER | {"paused": False}
        case e.GoalCleared():
            return _NO_OFFER | _ENDED | {"ending": "cleared", "awaits_agent": False}
        case e.UndoRequested():
            return _NO_OFFER | {"undo_requested": True, "undo_overrides": event.override, "conclusion": None}
        case e.OfferDecided(accepted=False):
            return _NO_OFFER
        case e.OfferDecided() if goal.offer and goal.offer.purpose == "undo":
            # Left open, the goal would redo what was undone.
            return _ENDED | {"ending": goal.ending or "cleared", "watch_ended": True, "offer_accepted": True}
        case e.OfferDecided():
            return {"offer_accepted": True}
    return {}


def _planning(goal: Goal, event: e.Event) -> Changes:
    match event:
        case e.GoalProposed():
            return _NO_DRAFT | {"draft": event, "revisions": event.revision}
        case e.GoalAnswered():
            return _NO_DRAFT | {"ending": "answered", "answer": event.answer}
        case e.StepFailed():
            return {"failures": goal.failures + 1, "retry": event}
        case e.GoalBlocked() if pending.for_planner(goal) and not event.worker:
            return {"draft_block": event}
        case e.GoalBlocked():
            stopped = {"block": event, "claim": None, "awaits_agent": False, "retry": None}
            return _NO_OFFER | stopped | {"outcomes": event.outcomes or goal.outcomes}
    return {}


def _working(goal: Goal, event: e.Event) -> Changes:
    match event:
        case e.WorkClaimed():
            return {"claim": event}
        case e.GoalSuperseded():
            return _NO_OFFER | _ENDED | {"ending": "cleared", "superseded": event}
        case e.WorkReleased():
            return {"claim": None}
        case e.TurnRecorded():
            return {"transcript": event.transcript}
        case e.ChangeStarted():
            return {"batches": (*goal.batches, Batch(event))}
        case e.ChangeFinished():
            return {"batches": (*goal.batches[:-1], Batch(goal.batches[-1].started, event))}
        case e.PreviewOutdated():
            # The approval was for a diff that no longer holds, so dismissing the new one must not revive it.
            outdated = e.GoalBlocked(goal_id=goal.id, at=event.at, code="conflict", reason=event.reason)
            return _redraft(goal, event) | {"claim": None, "block": outdated}
        case e.CompletionStaged():
            return {"staged": event, "attempts": event.attempt, "claim": None, "deferrals": 0}
        case e.ChangesOffered():
            return _NO_OFFER | {"offer": event, "offers": event.offer, "claim": None, "awaits_agent": False}
        case e.OfferConcluded() if goal.offer and goal.offer.purpose == "chat":
            return _NO_OFFER | {"conclusion": event, "inputs": (*goal.inputs, event), "awaits_agent": True}
        case e.OfferConcluded():
            undone = goal.undone or (goal.offer_accepted and event.succeeded)
            return _NO_OFFER | {"conclusion": event, "claim": None, "undone": undone}
        case e.AgentReplied():
            return {"answer": event.text, "awaits_agent": event.heard < len(goal.inputs), "claim": None}
    return {}


def _grading(goal: Goal, event: e.Event) -> Changes:
    match event:
        case e.BaselineRecorded():
            return {"baseline": event}
        case e.OutcomesObserved():
            return {"outcomes": event.outcomes}
        case e.VerdictDeferred():
            return {"outcomes": event.outcomes, "deferrals": goal.deferrals + 1, "retry": event}
        case e.DeficiencyReported() if goal.approved:
            failed = {outcome.id for outcome in event.outcomes if outcome.outcome == "fail"}
            criteria = {
                criterion.id: criterion for criterion in goal.approved.criteria if criterion.id in failed
            }
            return {
                "staged": None,
                "outcomes": event.outcomes,
                "inputs": (*goal.inputs, event),
                "failed_attempts": goal.failed_attempts + 1,
                "failed_criteria": goal.failed_criteria | criteria,
            }
        case e.GoalComplete():
            return {
                "ending": "complete",
                "completion": event,
                "outcomes": event.criteria,
                "staged": None,
                "retry": None,
            }
        case e.GoalRegressed():
            return {"regression": event}
        case e.GoalRecovered():
            return {"regression": None}
        case e.WatchEnded():
            return {"watch_ended": True}
    return {}
