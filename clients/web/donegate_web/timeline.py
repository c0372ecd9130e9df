"""A goal's events in words. Leases and other bookkeeping are left out."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field

from donegate.core.objects import Data
from donegate.goal import events as e

Tone = Literal["plain", "person", "pass", "fail", "warn"]
_LISTED = 6


class TimelineEntry(Data):
    position: int
    at: datetime
    type: str
    tone: Tone
    text: str
    detail: str = Field("", description="What was said or found")


def timeline(events: Iterable[e.Event]) -> Iterator[TimelineEntry]:
    for event in events:
        if told := _by_a_person(event) if isinstance(event, e.UserEvent) else _by_a_service(event):
            tone, text, detail = told
            yield TimelineEntry(
                position=event.position, at=event.at, type=event.type, tone=tone, text=text, detail=detail
            )


_DEEDS: dict[type[e.Event], str] = {
    e.GoalSubmitted: "submitted the task",
    e.ChatOpened: "started a chat",
    e.EditRequested: "edited the criteria",
    e.ProposalRejected: "rejected the proposal",
    e.AmendmentRequested: "asked for an amendment",
    e.GoalDismissed: "dismissed the proposal",
    e.ReplyReceived: "replied",
    e.GoalPaused: "paused the goal",
    e.GoalResumed: "resumed the goal",
    e.GoalCleared: "cleared the goal",
    e.UndoRequested: "asked for an undo",
}


def _by_a_person(event: e.UserEvent) -> tuple[Tone, str, str]:
    if isinstance(event, e.GoalPaused) and event.lease_expired:
        return "warn", "Paused, because the command that ran it is gone", ""
    deed = _DEEDS.get(type(event), event.type)
    if isinstance(event, e.GoalApproved):
        deed = f"approved revision {event.revision}"
    elif isinstance(event, e.OfferDecided):
        deed = "confirmed the change" if event.accepted else "declined the change"
    deed += ", through Git" * getattr(event, "via_git", False)
    said = "".join(getattr(event, name, "") for name in ("task", "text", "feedback"))
    if isinstance(event, e.AmendmentRequested) and event.allow:
        said = f"{said}\nAllow {', '.join(event.allow.flags())}".strip()
    return "person", f"{event.by} {deed}", said


def _by_a_service(event: e.Event) -> tuple[Tone, str, str] | None:
    match event:
        case e.GoalProposed():
            return "plain", f"Planner proposed revision {event.revision}", ""
        case e.GoalAnswered():
            return "pass", "Planner answered", event.answer
        case e.AgentReplied():
            return "plain", "Agent replied", event.text
        case e.TurnRecorded() if event.tools:
            return "plain", f"Agent used {', '.join(dict.fromkeys(event.tools))}", ""
        case e.ChangeFinished():
            return _changed(event.results)
        case e.PreviewOutdated():
            return "warn", "The approval no longer holds", event.reason
        case e.CompletionStaged():
            return "plain", f"Attempt {event.attempt} went to the graders", event.summary
        case e.ChangesOffered():
            return "plain", "Undo was previewed" if event.purpose == "undo" else "Agent offered a change", ""
        case e.OfferConcluded():
            return "pass" if event.succeeded else "fail", event.summary, ""
        case e.VerdictDeferred():
            return "warn", "Could not verify everything; trying again", ""
        case e.DeficiencyReported():
            reasons = [outcome.reason for outcome in event.outcomes if outcome.outcome == "fail"]
            return "fail", f"Graders sent attempt {event.attempt} back", _some(reasons)
        case e.GoalComplete():
            return "pass", f"Graders confirmed attempt {event.attempt}", ""
        case e.GoalRegressed():
            return "fail", "Regressed", _some([criterion.reason for criterion in event.criteria])
        case e.GoalRecovered():
            return "pass", "Recovered", ""
        case e.GoalSuperseded():
            return "warn", f"Superseded by goal {event.by_goal}", f"It also changes {event.ref}"
        case e.WatchEnded():
            return "plain", "The watch ended", event.reason
        case e.StepFailed():
            return "warn", f"The {event.service} will try again", event.error
        case e.GoalBlocked():
            return "warn", "Blocked", event.reason
    return None


def _changed(results: Sequence[e.WriteResult]) -> tuple[Tone, str, str]:
    if failed := [f"{one.ref}: {one.error or one.result}" for one in results if one.result != "done"]:
        return "warn", f"{len(failed)} of {len(results)} writes did not go through", _some(failed)
    if len(results) == 1:
        return "plain", f"Changed {results[0].ref}", ""
    return "plain", f"Changed {len(results):,} objects", _some([str(one.ref) for one in results])


def _some(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _LISTED:,} more"] if len(lines) > _LISTED else []
    return "\n".join([*lines[:_LISTED], *more])
