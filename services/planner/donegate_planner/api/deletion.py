"""Answers `donegate.command.delete`."""

import logging
from contextlib import suppress

from donegate.bus.integrity import DamagedLog
from donegate.core import clock
from donegate.errors import Refused
from donegate.goal import commands as c
from donegate.goal import decide
from donegate_planner.context import PlannerContext
from donegate_planner.storage import remove_goal

log = logging.getLogger(__name__)


async def delete(context: PlannerContext, command: c.Delete) -> None:
    # Nobody works on a damaged goal.
    with suppress(DamagedLog):
        if await context.goals.find(command.goal_id):
            await context.goals.append(
                command.goal_id, lambda goal: decide.end_for_deletion(goal, command.by, clock.now())
            )
    # Also where there is no log, since an interrupted removal leaves files behind.
    if not await remove_goal(context, command.goal_id):
        raise Refused(f"there is no goal {command.goal_id}", code="not_found")
    log.info("%s deleted goal %s", command.by, command.goal_id)
