"""Which of a person's orders a goal accepts. None means that the order has already taken effect."""

from datetime import datetime
from typing import Any

from donegate.errors import BadInput, Refused
from donegate.goal import commands as c
from donegate.goal import events as e
from donegate.goal.state import Goal

_BECOMES: dict[type[c.Command], str] = {
    c.Approve: "GoalApproved",
    c.Edit: "EditRequested",
    c.Reject: "ProposalRejected",
    c.Dismiss: "GoalDismissed",
    c.Amend: "AmendmentRequested",
    c.Reply: "ReplyReceived AmendmentRequested",
    c.Pause: "GoalPaused",
    c.Resume: "GoalResumed",
    c.Clear: "GoalCleared",
    c.Undo: "UndoRequested",
    c.Confirm: "OfferDecided",
}


def decide(goal: Goal, order: c.Command, materials: str | None = None) -> e.Event | None:
    """`materials` names what came with the order, in the private store."""
    if any(
        (order.by, event, order.request_id) in goal.request_ids for event in _BECOMES[type(order)].split()
    ):
        return None
    who: dict[str, Any] = {"by": order.by, "request_id": order.request_id, "lease": order.lease}
    match order:
        case c.Approve():
            return _approve(goal, order, who)
        case c.Edit():
            _require_proposal(goal, order.revision)
            if not materials:
                raise BadInput("criteria: give the edited criteria")
            return e.EditRequested(materials=materials, **who)
        case c.Reject():
            _require_proposal(goal, order.revision)
            return e.ProposalRejected(feedback=order.feedback, **who)
        case c.Dismiss():
            if goal.ending == "dismissed":
                return None
            _require(
                goal,
                not goal.ending and bool(goal.planning.draft or goal.planning.requests),
                "has no proposal to dismiss",
            )
            if order.revision is not None:
                _require_proposal(goal, order.revision)
            return e.GoalDismissed(**who)
        case c.Reply() if not (materials or order.allow):
            return _reply(goal, order, who)
        case c.Amend():
            _require(goal, not goal.ending, "cannot be amended")
            if not (order.text.strip() or materials or order.allow):
                raise BadInput("say what to amend: text, files, criteria or scope")
            return e.AmendmentRequested(text=order.text, materials=materials, allow=order.allow, **who)
        case c.Pause():
            # An undo or a chat can be at work on a goal that has ended.
            _require(goal, not goal.ending or goal.is_busy, "cannot be paused")
            return (
                None
                if goal.paused and not (goal.offer or goal.offers.undo_requested)
                else e.GoalPaused(**who)
            )
        case c.Resume():
            _require(goal, not goal.ending, "cannot be resumed")
            _require(goal, goal.paused or goal.status != "blocked", "needs a reply, not a resume")
            changes_hands = goal.is_busy and bool(goal.lease or order.lease)
            return e.GoalResumed(**who) if goal.paused or changes_hands else None
        case c.Clear():
            if goal.ending == "cleared" and not (goal.offer or goal.offers.undo_requested):
                return None
            _require(goal, not goal.ending or goal.is_chat or goal.ending == "cleared", "cannot be cleared")
            return e.GoalCleared(**who)
        case c.Undo():
            _require(
                goal,
                goal.status != "active" and not goal.work.awaits_agent,
                "is being worked on: pause it first",
            )
            _require(goal, bool(goal.work.batches), "has changed nothing")
            under_way = goal.offers.undo_requested or goal.offers.accepted
            # A command with a lease starts anew, since whoever began may be gone.
            if under_way and not order.lease:
                return None
            return e.UndoRequested(override=order.override, **who)
        case c.Confirm():
            return _confirm(goal, order, who)
    raise BadInput(f"{type(order).__name__} is not an order")


def renew(goal: Goal, holder: str) -> e.Event | None:
    if goal.lease is None or goal.lease.holder != holder:
        raise Refused(f"someone else has taken over goal {goal.id}", code="lease_lost")
    return e.LeaseRenewed() if goal.is_busy else None


def end_for_deletion(goal: Goal, by: str, now: datetime) -> e.Event | None:
    """A removal cannot be made conditional, so the goal ends first. No approval can then race it."""
    _require(goal, not goal.is_busy, "is being worked on: pause or clear it first")
    is_writing = goal.open_batch and goal.work.claim and now < goal.work.claim.until
    _require(goal, not is_writing, "its last writes are still being made: try again in a moment")
    return None if goal.ending else e.GoalCleared(by=by)


def _approve(goal: Goal, order: c.Approve, who: dict[str, Any]) -> e.Event | None:
    given = goal.planning.approval
    if given and given.revision == order.revision and goal.status not in ("proposed", "drafting"):
        how = "through Git" if given.via_git else "to be written directly"
        _require(goal, given.via_git == order.via_git, f"{given.by} has already approved it {how}")
        return None
    _require_proposal(goal, order.revision)
    return e.GoalApproved(revision=order.revision, via_git=order.via_git, **who)


def _reply(goal: Goal, order: c.Reply, who: dict[str, Any]) -> e.Event:
    if goal.is_chat:
        _require(goal, not goal.offers.accepted, "is still making the change that was confirmed")
    else:
        _require(goal, goal.status == "blocked", "has asked nothing; to change it, amend it")
    return e.ReplyReceived(text=order.text, via_git=order.via_git, **who)


def _confirm(goal: Goal, order: c.Confirm, who: dict[str, Any]) -> e.Event | None:
    if goal.offer is None or goal.offer.offer != order.offer:
        raise Refused(f"offer {order.offer} of goal {goal.id} is no longer open", code="stale_offer")
    if goal.offers.accepted:
        _require(goal, order.accept, "is already making that change")
        return None
    return e.OfferDecided(offer=order.offer, accepted=order.accept, **who)


def _require_proposal(goal: Goal, revision: int) -> None:
    if goal.proposal and goal.proposal.revision != revision:
        raise Refused(
            f"goal {goal.id} now proposes revision {goal.proposal.revision}, not {revision}: review that one",
            code="stale_revision",
        )
    if goal.proposal is None:
        code = "stale_revision" if goal.planning.requests else "wrong_status"
        raise Refused(f"goal {goal.id} is {goal.status}, and has no proposal to decide on", code=code)


def _require(goal: Goal, condition: bool, otherwise: str) -> None:
    if not condition:
        raise Refused(f"goal {goal.id} is {goal.status}, and {otherwise}", code="wrong_status")
