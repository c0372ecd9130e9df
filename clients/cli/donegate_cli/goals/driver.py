"""Stays with a goal: narrates it, asks the person where it can, and says how it ended."""

from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, Self

from donegate.client import Client
from donegate.goal import events as e
from donegate.goal.queries import report
from donegate.goal.scope import Scope
from donegate.goal.state import Goal
from donegate_cli.console import out, plain, say
from donegate_cli.goals import review, views
from donegate_cli.goals.narrator import Narrator, show
from donegate_cli.goals.prompts import ask, can_ask, choose
from donegate_cli.goals.status import standing

_EXIT_CODES = {"bad_input": 2, "unverifiable": 3, "failed": 3}


@dataclass(frozen=True)
class Choices:
    yes: bool = False
    allow: Scope = field(default_factory=Scope)
    via_git: bool = False
    detach: bool = False
    as_json: bool = False
    only_watch: bool = False
    # The only revision that may be approved.
    revision: int | None = None

    @classmethod
    def of(cls, allow: list[str] | None = None, **choices: Any) -> Self:
        return cls(allow=Scope.from_flags(allow or []), **choices)

    @property
    def lasting_for(self) -> str | None:
        """The option that needs the stack to outlive the command."""
        return "--detach" if self.detach else None


class Driver:
    def __init__(self, client: Client, choices: Choices) -> None:
        self._client = client
        self._choices = choices
        self._asks = can_ask() and not (choices.yes or choices.only_watch)
        self._narrator = Narrator()
        # --yes covers one proposal: a later one has been seen by nobody.
        self._may_agree = choices.yes
        self._decided = False
        self._said = ""
        self._refusal = ""
        self._temporary: bool | None = None

    async def follow(self, goal_id: str, *, since: int = 0) -> int:
        """Narrates what follows position `since`. Returns the exit code."""
        async with aclosing(self._client.follow(goal_id)) as updates:
            placed = False
            async for goal, events in updates:
                if not placed:
                    placed = True
                    show([views.place(goal)])
                for event in events:
                    if event.position > since:
                        self._narrator.tell(goal, event)
                if self._choices.detach and goal.status == "active":
                    return self._end(goal)
                if goal.is_busy and not goal.lease and await self._is_on_temporary_stack():
                    self._refusal = (
                        f"No stack is working on it. Run `donegate up`, or: donegate resume {goal.id}"
                    )
                    return self._end(goal) or 1
                if self._decided and not any(isinstance(event, e.UserEvent) for event in events):
                    continue  # Our own decision has yet to come round.
                self._decided = not goal.is_busy and await self._decide(goal)
                if not (goal.is_busy or self._decided):
                    return self._end(goal)
        raise AssertionError("a goal is followed until we stop")

    async def _is_on_temporary_stack(self) -> bool:
        if self._temporary is None:
            self._temporary = (await self._client.setup()).temporary
        return self._temporary

    async def _decide(self, goal: Goal) -> bool:
        if goal.offer:
            return await self._on_offer(goal, goal.offer)
        if goal.proposal and goal.status == "proposed":
            return await self._on_proposal(goal, goal.proposal)
        if goal.is_chat:
            return await self._in_chat(goal)
        if self._asks and goal.status == "blocked" and goal.blocker and goal.blocker.code == "question":
            say("unknown", goal.blocker.reason)
            if answer := await ask("Your answer, or Enter to leave it:"):
                await self._client.reply(goal.id, answer)
            return bool(answer)
        return False

    async def _on_proposal(self, goal: Goal, proposal: e.GoalProposed) -> bool:
        show(views.proposal(goal, proposal))
        if self._choices.revision not in (None, proposal.revision) and not self._asks:
            return False
        if self._asks:
            return await review.at_terminal(self._client, goal, proposal)
        if not self._may_agree:
            return False
        self._may_agree = False
        if more := review.beyond_yes(goal, proposal, self._choices.allow, self._choices.via_git):
            options = Scope.union([self._choices.allow, more]).as_options()
            approve = f"donegate approve {goal.id} --revision {proposal.revision} --yes {options}"
            self._refusal = f"This needs more than --yes approves: {approve}"
            return False
        await self._client.approve(goal.id, proposal.revision, via_git=self._choices.via_git)
        return True

    async def _on_offer(self, goal: Goal, offer: e.ChangesOffered) -> bool:
        show(views.offer(goal, offer))
        if not self._asks:
            return False
        accept = await choose("Make this change?", "yes", "no") == "yes"
        await self._client.confirm(goal.id, offer.offer, accept)
        return True

    async def _in_chat(self, goal: Goal) -> bool:
        if not self._asks or not (await self._client.setup()).models["worker"]:
            return False
        if goal.block:
            say("fail", goal.block.reason)
        elif not goal.work.inputs:
            say(
                "note",
                "Dismissed. You can go on without a goal: you confirm each write, and nothing is verified.",
            )
        elif goal.answer and goal.answer != self._said:
            self._said = goal.answer
            out.print(plain(goal.answer))
        if message := await ask(">"):
            await self._client.reply(goal.id, message)
        return bool(message)

    def _end(self, goal: Goal) -> int:
        if self._choices.as_json:
            print(report(goal).model_dump_json(exclude={"next"}))
        elif goal.answer and goal.answer != self._said:
            out.print(plain(goal.answer))
        for line in views.spending(goal.usage):
            say("note", line)
        mark, text = ("fail", self._refusal) if self._refusal else standing(goal)
        say(mark, text)
        if goal.blocker and goal.status != "complete":
            return _EXIT_CODES.get(goal.blocker.code, 1)
        return 0 if goal.status in ("complete", "answered", "active") and not goal.offer else 1
