"""The last word on a goal."""

from donegate.core import clock
from donegate.goal.events import GoalBlocked
from donegate.goal.state import Goal


def standing(goal: Goal) -> tuple[str, str]:
    """A mark, and where the goal stands with what to do about it."""
    if goal.offer:
        how = f"donegate {'undo' if goal.offer.purpose == 'undo' else 'approve'} {goal.id}"
        return "waiting", f"A change waits to be confirmed: {how}"
    if goal.superseded:
        return "note", f"Superseded: goal {goal.superseded.by_goal} has since changed {goal.superseded.ref}."
    if goal.status == "active" and goal.lease_expired(clock.now()):
        return "waiting", f"Stopped, because the command that ran it is gone: donegate resume {goal.id}"
    if goal.blocker and goal.status != "complete":
        return "fail", f"Blocked. {goal.blocker.reason.rstrip()}\n{_advice(goal, goal.blocker)}"
    if done := goal.completion:
        more = [f"Waived after it failed: {criterion.text}" for criterion in done.waived]
        more += [f"Overrode {change.owner} on {change.ref}, until it next syncs" for change in done.overrides]
        more += ["It has since been undone."] * goal.offers.undone
        more += (
            [f"Regressed since: {one.text}: {one.reason}" for one in goal.grading.regression.criteria]
            if goal.grading.regression
            else []
        )
        count = "its one criterion" if len(done.criteria) == 1 else f"all {len(done.criteria)} criteria"
        return "fail" if goal.grading.regression else "pass", "\n".join(
            [f"Complete: graders confirmed {count}.", *more]
        )
    if goal.is_chat and goal.work.inputs:
        return "note", f"Nothing here was verified. To go on: donegate reply {goal.id} TEXT"
    return {
        "answered": ("pass", "Answered. Nothing was changed."),
        "proposed": (
            "waiting",
            f"Waiting for approval: donegate approve {goal.id} --revision {goal.planning.revisions}",
        ),
        "paused": ("waiting", f"Paused: donegate resume {goal.id}"),
        "active": ("waiting", f"Under way: donegate watch {goal.id}"),
    }.get(goal.status, ("note", f"{goal.status.capitalize()}."))


def _advice(goal: Goal, block: GoalBlocked) -> str:
    reply = f"donegate reply {goal.id}"
    if block.needs:
        through_git = f"\nOr, once the patch is committed: {reply} --via-git" * block.needs.override
        return f"To allow it: {reply} {block.needs.as_options()}{through_git}"
    if block.code == "limit":
        return f"To let it go on: {reply}"
    can_retry = block.code in ("failed", "unverifiable", "conflict")
    if can_retry or (block.code == "bad_input" and not goal.opened.file_names):
        return f"Once that is mended, try again: {reply}"
    return f"Answer, or send corrected files: {reply} [TEXT] [-f FILE]"
