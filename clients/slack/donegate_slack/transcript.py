"""What a goal's thread should hold, as a function of its events. No I/O."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from donegate.goal import events as e
from donegate.goal.evolve import evolve
from donegate.goal.state import Goal
from donegate_slack import lines, status
from donegate_slack.blocks import PAGE, Button, Line, Message, actions, clipped, messages, plain, within

_DECISIONS = {
    "GoalApproved": "Confirmed",
    "EditRequested": "Edited",
    "ProposalRejected": "Rejected",
    "AmendmentRequested": "Amended",
    "ReplyReceived": "Answered",
    "GoalDismissed": "Dismissed",
    "GoalCleared": "Cleared",
}


def transcript(events: Sequence[e.Event]) -> list[Message]:
    history: list[Goal] = []
    for event in events:
        history.append(evolve(history[-1] if history else None, event))
    teller = _Teller(history[-1], events)
    news = (teller.tell(event, then) for event, then in zip(events, history, strict=True))
    return [*teller.progress(), *(message for told in news for message in told)]


@dataclass(frozen=True)
class _Teller:
    goal: Goal
    events: Sequence[e.Event]

    def progress(self) -> list[Message]:
        goal = self.goal
        return self._card(
            "status", status.standing(goal), self._fit(status.progress(goal)), status.controls(goal)
        )

    def tell(self, event: e.Event, then: Goal) -> list[Message]:
        """`then` is the goal just after the event."""
        match event:
            case e.GoalProposed():
                return self._proposal(event, then)
            case e.GoalBlocked() if not then.is_chat:
                return self._block(event, then)
            case e.ChangesOffered(purpose="undo"):
                return self._offer(event)
            case e.GoalAnswered():
                return self._card(event.position, "Answered", self._fit([Line(event.answer)], pages=3))
            case e.GoalComplete():
                return self._news(event, _complete(event), status.undo(self.goal))
            case e.GoalRegressed():
                open_still = _same(self.goal.grading.regression, event)
                return self._news(event, _regressed(event), status.undo(self.goal) if open_still else [])
            case e.GoalRecovered():
                return self._news(event, [Line("✔ Recovered: all its checks hold again.", "bold")])
            case e.OfferConcluded() if not then.work.awaits_agent:
                title = "✔ Undone" if event.succeeded else "✗ Not undone in full"
                return self._news(event, [Line(title, "bold"), Line(event.summary)])
        return []

    def _proposal(self, proposal: e.GoalProposed, then: Goal) -> list[Message]:
        parts = [
            *self._fit(lines.terms(proposal)),
            *self._fit(lines.diff(proposal.changes), pages=2, flag=" --diff"),
            *self._fit(lines.criteria(proposal, then.approved.criteria if then.approved else ()), pages=2),
        ]
        title = f"Revision {proposal.revision}: {proposal.objective}"
        if _same(self.goal.proposal, proposal):
            return self._card(proposal.position, title, parts, _on_proposal(proposal))
        return self._card(proposal.position, title, parts, note=self._decision(proposal))

    def _block(self, block: e.GoalBlocked, then: Goal) -> list[Message]:
        said = [
            Line("A question" if block.code == "question" else "✗ Blocked", "bold"),
            Line(block.reason),
            *lines.outcomes(status.sentences(then), block.outcomes, causes=True),
        ]
        if _same(self.goal.blocker, block) and not self.goal.ending:
            note = "An approver can answer by mentioning me here, with files if need be."
            return self._news(block, said, _on_block(block, self.goal), note)
        return self._news(block, said, note=self._decision(block))

    def _offer(self, offer: e.ChangesOffered) -> list[Message]:
        head = [Line("Undo these changes?", "bold"), *(Line(f"• {warning}") for warning in offer.warnings)]
        parts = [*self._fit(head), *self._fit(lines.diff(offer.changes), pages=2, flag=" --diff")]
        if _same(self.goal.offer, offer) and not self.goal.offers.accepted:
            buttons = [
                Button("Confirm undo", "accept", offer.position, "danger"),
                Button("Keep the changes", "decline", offer.position),
            ]
            return self._card(offer.position, head[0].text, parts, buttons)
        decided = (one for one in self.events if isinstance(one, e.OfferDecided) and one.offer == offer.offer)
        notes = (f"{'Confirmed' if one.accepted else 'Declined'} by {one.by}" for one in decided)
        return self._card(offer.position, head[0].text, parts, note=next(notes, "Withdrawn"))

    def _decision(self, about: e.Event) -> str:
        for event in self.events[about.position :]:
            if isinstance(event, e.UserEvent) and event.type in _DECISIONS:
                through = ", to come through Git" if getattr(event, "via_git", False) else ""
                return f"{_DECISIONS[event.type]} by {event.by}{through}"
        return "No longer open"

    def _news(
        self, event: e.Event, said: Iterable[Line], buttons: Sequence[Button] = (), note: str = ""
    ) -> list[Message]:
        parts = self._fit(said)
        return self._card(event.position, parts[0].text.strip(), parts, buttons, note)

    def _fit(self, said: Iterable[Line], *, pages: int = 1, flag: str = "") -> list[Line]:
        return within(said, pages * PAGE, f"Read the rest with: donegate show {self.goal.id}{flag}")

    def _card(
        self, key: int | str, title: str, parts: list[Line], buttons: Sequence[Button] = (), note: str = ""
    ) -> list[Message]:
        opened = self.goal.opened
        place = f"cluster {clipped(opened.cluster.name, 120)} · namespace {opened.namespace}"
        user = f" · as {clipped(opened.user, 120)}" if opened.user else ""
        remarks = [*filter(None, [clipped(note, 120)]), f"{place}{user} · goal {self.goal.id}"]
        foot = [*actions(self.goal.id, buttons), {"type": "context", "elements": [*map(plain, remarks)]}]
        return messages(str(key), f"{clipped(title, 300)} ({place})", parts, foot)


def _same(current: e.Event | None, event: e.Event) -> bool:
    return current is not None and current.position == event.position


def _on_proposal(proposal: e.GoalProposed) -> list[Button]:
    at = proposal.position
    agree = [Button("Confirm", "confirm", at, "primary")]
    if proposal.scope.override:
        warning = "The tool that owns these objects will revert the change when it next syncs."
        agree = [
            Button("Through Git", "confirm_via_git", at, "primary"),
            Button("Override", "confirm", at, "danger", warning),
        ]
    return [
        *agree,
        Button("Edit", "edit", at),
        Button("Reject", "reject", at),
        Button("Dismiss", "dismiss", at),
    ]


def _on_block(block: e.GoalBlocked, goal: Goal) -> list[Button]:
    at, buttons = block.position, []
    if block.needs:
        buttons += [Button("Through Git", "reply_via_git", at, "primary")] * block.needs.override
        buttons.append(Button(f"Allow {', '.join(block.needs.flags())}", "allow", at))
    elif block.code != "question":
        buttons.append(Button("Try again", "retry", at))
    return [*buttons, *([Button("Dismiss", "dismiss", at)] if goal.planning.requests else status.undo(goal))]


def _complete(done: e.GoalComplete) -> Iterator[Line]:
    count = "its one criterion" if len(done.criteria) == 1 else f"all {len(done.criteria)} criteria"
    yield Line(f"✔ Complete: graders confirmed {count}.", "bold")
    yield Line(f"Approved by {done.approved_by}; met on attempt {done.attempt}.")
    if done.jurors:
        yield Line(f"Jurors: {', '.join(done.jurors)}")
    yield from (Line(f"Waived after it failed: {criterion.text}") for criterion in done.waived)
    yield from (Line(f"Overrode {one.owner} on {one.ref}, until it next syncs") for one in done.overrides)


def _regressed(regression: e.GoalRegressed) -> Iterator[Line]:
    yield Line("✗ Regressed: this goal no longer holds.", "bold")
    sentences = {criterion.id: criterion.text for criterion in regression.criteria}
    yield from lines.outcomes(sentences, regression.criteria, causes=True)
    yield Line("Nothing is repaired without a new approval. Mention me here to start one.")
