"""Binds a goal to a cluster, a user and a namespace. The user is the worker's, since only it writes."""

import asyncio

from donegate.bus.layout import WORKER_TARGET
from donegate.cluster.connection import require_same_target
from donegate.core.objects import Target
from donegate.errors import DonegateError
from donegate_planner.context import PlannerContext

# Commands are accepted even if no worker answers. The worker checks each goal's target for itself.
_WORKER_TIMEOUT = 3
# In a temporary stack the worker is there, but its credential plugin may be slow.
_TEMPORARY_WORKER_TIMEOUT = 20


async def stack_target(context: PlannerContext) -> Target:
    """Returns the stack's target. The user is unknown unless a worker on the same cluster answers."""
    cluster, worker = await asyncio.gather(context.connection.identity(), _of_worker(context))
    namespace = context.connection.api.default_namespace
    if worker and worker.same_as(Target(cluster=cluster, user=worker.user)):
        return Target(cluster=cluster, user=worker.user, namespace=namespace)
    return Target(cluster=cluster, namespace=namespace)


async def for_new_goal(context: PlannerContext, requested: Target | None) -> Target:
    """Returns the requested target if it is the stack's. A client with no kube context requests none."""
    ours = await stack_target(context)
    if requested is None:
        return ours
    require_same_target(requested, ours)
    return Target(
        cluster=ours.cluster,
        user=requested.user or ours.user,
        namespace=requested.namespace or ours.namespace,
    )


async def _of_worker(context: PlannerContext) -> Target | None:
    timeout = _TEMPORARY_WORKER_TIMEOUT if context.assignment.temporary else _WORKER_TIMEOUT
    try:
        return Target.model_validate(await context.bus.request(WORKER_TARGET, {}, timeout))
    except DonegateError:
        return None
