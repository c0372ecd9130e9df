"""The grader: baselines, verdicts, the watch after completion, and `donegate.evaluate`."""

from donegate.bus import layout
from donegate.bus.goal_runner import GoalRunner
from donegate.bus.service import Service
from donegate.core import clock
from donegate.goal import pending
from donegate.goal.assignment import RECHECK, Assignment
from donegate.goal.state import Goal
from donegate.settings import Settings
from donegate_grader import evaluation
from donegate_grader.grading import Grader
from donegate_grader.regressions import Watcher

_WATCHES = 20_000
_HOUR = 3600


def register(service: Service, settings: Settings, assignment: Assignment) -> None:
    grader = Grader(service.bus, settings)
    service.resources.push_async_callback(grader.close)

    async def perform(goal: Goal, duty: pending.PendingWork) -> float | None:
        if not assignment.includes(goal, clock.now()):
            return RECHECK
        await grader.perform(goal, duty)
        return None

    GoalRunner(service, grader.goals, layout.GRADER, pending.for_grader, perform)
    evaluation.register(service, settings)
    if assignment.temporary:
        return
    # Watches have a consumer of their own, so that they take no grading slot.
    GoalRunner(
        service,
        grader.goals,
        layout.WATCHER,
        lambda goal: pending.for_watcher(goal, clock.now()),
        Watcher(grader, settings.regression_grace).perform,
        slots=_WATCHES,
        look_every=_HOUR,
    )
