"""Tells what happens to a goal, as it happens."""

from collections.abc import Iterable

from rich.text import Text

from donegate.goal import events as e
from donegate.goal.state import Goal
from donegate_cli.console import err, say
from donegate_cli.goals import views

ITEM_MARKS = {"pending": "open", "in_progress": "waiting", "completed": "pass"}
_LISTED = 8


def show(lines: Iterable[Text]) -> None:
    err.print(Text("\n").join(lines))


class Narrator:
    def __init__(self) -> None:
        self._items: dict[str, str] = {}
        self._waiting_for: set[str] = set()

    def tell(self, goal: Goal, event: e.Event) -> None:
        if isinstance(event, e.WorkerEvent) and event.checklist is not None:
            self._checklist(event.checklist)
        criteria = goal.approved.criteria if goal.approved else ()
        match event:
            case e.GoalApproved():
                self._items.clear()
                say("step", f"Revision {event.revision} approved by {event.by}")
            case e.TurnRecorded() if event.tools:
                say("note", f"agent: {', '.join(event.tools)}", indent=2)
            case e.ChangeFinished() if not goal.work.batches[event.batch - 1].started.supplied:
                self._changes(goal.work.batches[event.batch - 1].started, event)
            case e.CompletionStaged():
                self._waiting_for.clear()
                say("step", f"Attempt {event.attempt} is with the graders")
            case e.OutcomesObserved():
                self._progress(event)
            case e.DeficiencyReported() | e.GoalBlocked(code="unverifiable"):
                show(views.outcomes(criteria, event.outcomes))
            case e.GoalComplete():
                show(views.outcomes(criteria, event.criteria))
            case e.VerdictDeferred():
                say("unknown", "Could not verify everything; trying again", indent=2)
            case e.StepFailed():
                say("unknown", f"The {event.service} will try again: {event.error}")
            case e.GoalPaused(lease_expired=True):
                say("unknown", "The command that ran this goal stopped answering")
            case e.PreviewOutdated():
                say("unknown", f"{event.reason}, so the approval no longer holds")

    def _checklist(self, items: tuple[e.ChecklistItem, ...]) -> None:
        for item in items:
            if self._items.get(item.text, "pending") != item.status:
                say(ITEM_MARKS[item.status], item.text, indent=2)
            self._items[item.text] = item.status

    def _changes(self, started: e.ChangeStarted, finished: e.ChangeFinished) -> None:
        made = {result.ref for result in finished.results if not result.error}
        for change in started.changes:
            if change.ref in made:
                say("pass", f"{'restarte' if change.restart else change.verb}d {change.ref}", indent=2)

    def _progress(self, event: e.OutcomesObserved) -> None:
        pending = {outcome.reason for outcome in event.outcomes if outcome.waiting}
        for reason in sorted(pending - self._waiting_for)[:_LISTED]:
            say("waiting", reason, indent=2)
        self._waiting_for |= pending
