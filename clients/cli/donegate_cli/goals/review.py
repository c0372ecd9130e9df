"""Deciding on a proposal: at the terminal, or with --yes within narrow limits."""

import asyncio

from donegate.client import Client
from donegate.criteria.criterion import Criterion
from donegate.errors import BadInput, Refused
from donegate.goal.events import ChangesOffered, GoalProposed
from donegate.goal.scope import Scope, needed_by
from donegate.goal.state import Goal
from donegate.verify.rubric_file import Rubric, read_rubric, write_rubric
from donegate_cli.console import say
from donegate_cli.editor import in_editor
from donegate_cli.goals.prompts import ask, can_ask, choose


def beyond_yes(goal: Goal, proposal: GoalProposed, allowed: Scope, via_git: bool) -> Scope:
    """--yes approves the given namespace, what the files contain, and what was approved before."""
    if via_git:
        return Scope()
    supplied = needed_by(proposal.changes)
    # An approval through Git wrote nothing, so it granted nothing.
    earlier = (
        goal.approved.agent_scope
        if goal.approved and goal.planning.approval and not goal.planning.approval.via_git
        else None
    )
    granted = Scope.union(
        [allowed, earlier or Scope(), Scope(namespaces=(goal.opened.namespace, *supplied.namespaces))]
    )
    # Nothing in a file says that its author knows of others' changes, or of what a chart would delete.
    unseen = Scope(override=supplied.override, delete=supplied.delete)
    return Scope.union([proposal.agent_scope or Scope(), unseen]).beyond(granted)


async def at_terminal(client: Client, goal: Goal, proposal: GoalProposed) -> bool:
    """Whether a decision was made."""
    agree = ("git", "override") if proposal.scope.override else ("yes",)
    while choice := await choose("Approve?", *agree, "edit", "reject", "dismiss", "not now"):
        try:
            if choice in agree:
                await client.approve(goal.id, proposal.revision, via_git=choice == "git")
            elif choice == "edit":
                await client.edit(goal.id, proposal.revision, criteria=await edited(goal, proposal))
            elif choice == "reject":
                await client.reject(goal.id, proposal.revision, await ask("What should be different?") or "")
            elif choice == "dismiss":
                await client.dismiss(goal.id, revision=proposal.revision)
        except BadInput as error:
            say("fail", error.message)
        else:
            return choice != "not now"
    return False


def require_allowed(goal: Goal, offer: ChangesOffered, allowed: Scope) -> None:
    """For a chat's change that is confirmed with no question asked."""
    needed = needed_by(offer.changes)
    if more := Scope(override=needed.override, delete=needed.delete).beyond(allowed):
        options = Scope.union([allowed, more]).as_options()
        raise Refused(f"This needs more than --yes approves: donegate approve {goal.id} --yes {options}")


def allowed_for_undo(flags: list[str]) -> Scope:
    allowed = Scope.from_flags(flags)
    if unused := allowed.beyond(Scope(delete=True, override=True)):
        raise BadInput(f"{unused.as_options()} has no effect on undo, which takes delete and override")
    return allowed


async def agrees_to_undo(offer: ChangesOffered, allowed: Scope, *, yes: bool) -> bool:
    if not yes and can_ask():
        return await choose("Undo?", "yes", "no") == "yes"
    if not yes:
        say("note", "Pass --yes to go ahead.")
    elif any(change.lost_claims for change in offer.changes) and not allowed.delete:
        say(
            "fail",
            "This deletes the data of a volume, which --yes alone does not approve: add --allow delete.",
        )
        return False
    return yes


async def edited(goal: Goal, proposal: GoalProposed) -> tuple[Criterion, ...]:
    """A mistake reopens the editor on the same text, so that nothing typed is lost."""
    namespace = goal.opened.namespace
    criteria = tuple(criterion for criterion in proposal.criteria if criterion.id != "unharmed")
    text = original = write_rubric(
        Rubric(objective=proposal.objective, namespace=namespace, criteria=criteria)
    )
    while True:
        before, text = text, await asyncio.to_thread(in_editor, text)
        if text == original:
            raise BadInput("nothing was changed")
        try:
            return read_rubric(text, "rubric.yaml", default_namespace=namespace).criteria
        except BadInput as error:
            if text == before or not can_ask():
                raise
            say("fail", error.message)
            await ask("Press Enter to correct it.")
