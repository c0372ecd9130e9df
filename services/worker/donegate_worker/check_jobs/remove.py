"""Deletes the Jobs of `job` checks, once their attempt is no longer being graded."""

import logging
from collections.abc import Sequence

from donegate.errors import DonegateError, Unavailable
from donegate.goal import events as e
from donegate.goal.writes import ObjectWrite
from donegate_worker.apply.objects import PlannedWrite
from donegate_worker.context import WorkerContext
from donegate_worker.lease import WorkerLease

log = logging.getLogger(__name__)


async def remove_jobs(context: WorkerContext, claim: WorkerLease) -> None:
    path, plans = context.path(claim), []
    try:
        for ref in claim.goal.work.jobs.created:
            plans.append(await path.plan(ObjectWrite(action="delete", ref=ref)))
        await path.commit(plans, _no_guard, for_checks=True)
    except Unavailable:
        raise
    except DonegateError as error:
        log.warning("Could not delete the Jobs of checks. Their TTL will: %s", error.message)
    await claim.report(e.JobsRemoved())


async def _no_guard(_: Sequence[PlannedWrite]) -> None:
    """The log itself accepts only the deletion of Jobs that this goal started for checks."""
