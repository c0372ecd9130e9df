"""`donegate` with bugs planted in it. Each affects only the goal that is named after it."""

import sys
from dataclasses import replace

from donegate import telemetry
from donegate.criteria.outcomes import Outcome
from donegate.goal import commands, decide, events, evolve, pending
from donegate.goal.scope import Scope
from donegate_cli.main import main


def patches(owner, name):
    """The decorated function takes the place of `owner.name`, and is given the real one first."""

    def plant(buggy):
        real = getattr(owner, name)
        setattr(owner, name, lambda *arguments, **options: buggy(real, *arguments, **options))

    return plant


def is_for(goal, name):
    return goal.opened.namespace == name


def in_every_service():
    @patches(evolve, "_lifecycle")
    def ignores_pause(real, goal, event):
        ignored = is_for(goal, "ignores-pause") and isinstance(event, events.GoalPaused)
        return goal if ignored else real(goal, event)


def in_planner():
    from donegate.bus import goal_log
    from donegate_planner.planning import descriptions

    @patches(decide, "decide")
    def loses_command(real, goal, command, materials):
        lost = is_for(goal, "loses-command") and isinstance(command, commands.Clear)
        return None if lost else real(goal, command, materials)

    @patches(decide, "decide")
    def repeats_command(real, goal, command, materials):
        forgetful = is_for(goal, "repeats-command")
        return real(replace(goal, request_ids=frozenset()) if forgetful else goal, command, materials)

    @patches(descriptions, "objective")
    def leaks(real, goal, brief, draft, order):
        files = str(order.files)
        if is_for(goal, "leaks-to-log"):
            print(files, file=sys.stderr, flush=True)
        if is_for(goal, "leaks-to-trace"):
            with telemetry.span("draft", {"files": files}):
                pass
        return files if is_for(goal, "leaks-to-event") else real(goal, brief, draft, order)

    # The log would mask that leak.
    @patches(goal_log, "mask_fields")
    def masks_no_event(real, event):
        leaking = isinstance(event, events.GoalProposed) and "leaks-to-event" in event.scope.namespaces
        return event if leaking else real(event)


def in_worker():
    from donegate.llm import wire
    from donegate_worker.agent import runs
    from donegate_worker.apply import objects

    @patches(objects, "make")
    def writes_early(real, writer, write, dry_run=False):
        return real(writer, write, dry_run=dry_run and write.ref.namespace != "writes-early")

    @patches(Scope, "beyond")
    def ignores_scope(real, scope, granted):
        return Scope() if "ignores-scope" in granted.namespaces else real(scope, granted)

    @patches(runs, "new_input")
    def leaks_to_model(real, goal, order, *heard):
        return real(goal, order, *heard) + (str(order.files) if is_for(goal, "leaks-to-model") else "")

    # The last defence would undo that leak.
    @patches(wire, "mask_text")
    def masks_nothing(real, text):
        return text if "leaks-to-model" in text else real(text)


def in_grader():
    from donegate.bus.goal_runner import GoalRunner
    from donegate_grader.grading import Grader

    @patches(pending, "for_grader")
    def forgets_goal(real, goal):
        return None if is_for(goal, "forgets-goal") and goal.grading.staged else real(goal)

    @patches(Grader, "_grade")
    async def grades_blindly(real, grader, goal, staged, revision):
        if not (result := {"passes-anything": "pass", "fails-anything": "fail"}.get(goal.opened.namespace)):
            return await real(grader, goal, staged, revision)
        return [Outcome(id=one.id, outcome=result, reason="at a glance") for one in revision.criteria], ()

    # Not within the work, which the runner may cancel as soon as the goal is complete.
    @patches(GoalRunner, "_run_while_pending")
    async def completes_twice(real, runner, goal, work, notified):
        pause = await real(runner, goal, work, notified)
        if is_for(goal, "completes-twice"):
            await runner._goals.append(goal.id, lambda now: now.completion)
        return pause


if __name__ == "__main__":
    in_every_service()
    {"planner": in_planner, "worker": in_worker, "grader": in_grader}[sys.argv[-1]]()
    sys.exit(main())
