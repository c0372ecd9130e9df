"""Starts the Jobs of the approved `job` checks, after an attempt is staged. No model takes part."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from donegate.core.concurrency import gather_limited
from donegate.core.masking.text import mask_text
from donegate.core.objects import Obj, Ref, dig
from donegate.core.retry import Retry
from donegate.criteria.check_types import Healthy
from donegate.criteria.job_type import JobCheck, StartedJobs
from donegate.criteria.outcomes import Version
from donegate.errors import BadInput, DonegateError, Unavailable
from donegate.goal import events as e
from donegate.goal.scope import needed_by
from donegate.goal.state import Goal
from donegate.goal.writes import ObjectWrite
from donegate.verify.goal_context import context_of
from donegate_worker.apply import objects
from donegate_worker.apply.guards import ApprovalRequired, changes_in
from donegate_worker.apply.objects import PlannedWrite
from donegate_worker.check_jobs import templates
from donegate_worker.check_jobs.placement import Placement
from donegate_worker.context import WorkerContext
from donegate_worker.lease import WorkerLease

# If no worker removes a Job, Kubernetes stops it this long after the timeout, and later deletes it.
_DEADLINE_MARGIN = 60
_TTL = 3600
_MAX_JOBS = 50
_WAIT = "Wait for the rollout, before the job checks"


async def start_jobs(context: WorkerContext, claim: WorkerLease) -> None:
    goal = claim.goal
    revision, staged = goal.approved, goal.grading.staged
    assert revision and staged
    checks = {check.key: check for check in goal.job_checks}
    if not all(check.start_only for check in checks.values()):
        await _await_rollout(context, claim, revision)
    order = await context.order(goal.id, revision.order)
    starter = _Starter(context, claim, revision, Placement(context.writer), order.digest_key)
    try:
        started = {key: await starter.start(check) for key, check in checks.items()}
    except ApprovalRequired as ask:
        return await claim.block(ask.code, ask.reason, needs=ask.needs)
    return await claim.report(e.JobsStarted(attempt=staged.attempt, checks=started))


async def _await_rollout(context: WorkerContext, claim: WorkerLease, revision: e.GoalProposed) -> None:
    """Waits for what the commands may call, because each runs only once. The grader reports any failure."""
    criteria = [
        criterion.model_copy(update={"check": criterion.check.model_copy(update={"stable_for": 0})})
        for criterion in revision.criteria
        if isinstance(criterion.check, Healthy) and not criterion.check.is_about_cron_jobs
    ]
    if not criteria:
        return
    others = tuple(item for item in claim.checklist if item.text != _WAIT)
    claim.set_checklist((*others, e.ChecklistItem(text=_WAIT, status="in_progress")))
    await claim.report(e.ChecklistUpdated())
    await context.verifier.settle(criteria, context_of(claim.goal), claim.goal.opened.timeout)
    claim.set_checklist((*others, e.ChecklistItem(text=_WAIT, status="completed")))


@dataclass(frozen=True)
class _Starter:
    context: WorkerContext
    claim: WorkerLease
    revision: e.GoalProposed
    placement: Placement
    # Keys the Jobs' names. The agent never sees it, so it cannot make such a Job beforehand.
    secret: str

    async def start(self, check: JobCheck) -> StartedJobs:
        try:
            manifests, notes = await self._manifests(check)
            refs = list(map(Ref.of, manifests))
            await self._create(check, manifests)
            live = await gather_limited(lambda ref: objects.read(self.context.writer, ref), refs)
        except Unavailable:
            raise
        except DonegateError as error:
            return StartedJobs(problem=mask_text(error.message)[:2000])
        if None in live:
            return StartedJobs(problem="its Job was deleted at once")
        return StartedJobs(jobs=tuple(Version.of(job) for job in live if job), notes=tuple(notes))

    async def _create(self, check: JobCheck, manifests: Sequence[Obj]) -> None:
        async def guard(plans: Sequence[PlannedWrite]) -> None:
            granted = self.revision.scope if check.start_only else self.revision.job_scope
            if needs := needed_by(changes_in(plans)).beyond(granted):
                reason = f"is outside the approved scope. It needs: {', '.join(needs.flags())}."
                if check.start_only:
                    raise BadInput(f"its Job {reason}")
                raise ApprovalRequired("scope", f"The Job of a job check {reason}", needs)

        path, created = self.context.path(self.claim), self.claim.goal.work.jobs.created
        writes = [ObjectWrite(action="create", ref=Ref.of(job), body=job) for job in manifests]
        # After a crash, a Job that was already made is not run again.
        writes = [
            write
            for write in writes
            if not (write.ref in created and await objects.read(self.context.writer, write.ref))
        ]
        plans = await gather_limited(path.plan, writes)
        await path.commit(plans, guard, revision=self.revision.revision, for_checks=True)

    async def _manifests(self, check: JobCheck) -> tuple[list[Obj], list[str]]:
        assert check.namespace
        specs = await self._specs(check, check.namespace)
        if len(specs) > _MAX_JOBS:
            raise BadInput(f"it would need {len(specs)} Jobs, and the limit is {_MAX_JOBS}")
        goal, manifests, notes = self.claim.goal, [], []
        for index, spec in enumerate(specs):
            notes += await self.placement.isolate(spec["template"], check.namespace)
            if check.workload:
                await self.placement.follow_volumes(spec["template"]["spec"], check.namespace)
            metadata = {
                "name": self._name(check, index),
                "namespace": check.namespace,
                "labels": spec["template"]["metadata"]["labels"],
                "annotations": {"donegate.io/goal": goal.id, "donegate.io/attempt": str(goal.work.attempts)},
            }
            job = {
                "apiVersion": "batch/v1",
                "kind": "Job",
                "metadata": metadata,
                "spec": _bounded(spec, goal),
            }
            manifests.append(job)
        return manifests, [] if check.start_only else list(dict.fromkeys(notes))

    def _name(self, check: JobCheck, index: int) -> str:
        work = self.claim.goal.work
        run = f"{work.attempts}/{work.jobs.removals}/{check.key}/{index}"
        digest = hmac.digest(self.secret.encode(), run.encode(), "sha256").hex()[:12]
        return f"donegate-{'start' if check.start_only else 'check'}-{digest}"

    async def _specs(self, check: JobCheck, namespace: str) -> list[Obj]:
        if check.helm_test:
            return list(map(templates.for_hook, await self._test_hooks(check.helm_test, namespace)))
        if check.source is None:
            return [templates.for_command(check)]
        kind, name = check.source
        api_version = "batch/v1" if kind == "CronJob" else "apps/v1"
        ref = Ref(api_version=api_version, kind=kind, namespace=namespace, name=name)
        if (source := await objects.read(self.context.writer, ref)) is None:
            raise BadInput(f"{ref} not found")
        if check.workload:
            return [templates.for_workload(check, check.workload, source)]
        if check.start_only:
            # A CronJob is often suspended because it is broken.
            if dig(source, "spec", "suspend"):
                raise BadInput("it is suspended")
            return templates.for_start(source)
        if dig(source, "spec", "concurrencyPolicy", default="Allow") != "Allow":
            await self._await_idle(ref)
        return [templates.for_trial(source)]

    async def _await_idle(self, cron_job: Ref) -> None:
        retry = Retry(timeout=self.claim.goal.opened.timeout, delay=0.5, max_delay=5)
        while dig(await objects.read(self.context.writer, cron_job), "status", "active"):
            if not await retry.wait():
                raise BadInput("a run is under way, and its concurrencyPolicy allows no second one")

    async def _test_hooks(self, release: str, namespace: str) -> list[Obj]:
        if not (history := await self.context.helm.history(release, namespace)):
            raise BadInput(f"there is no release {release} in {namespace}")
        hooks = [hook.obj for hook in await self.context.helm.tests(release, namespace, history[-1].revision)]
        if not hooks:
            raise BadInput("the release has no test hooks")
        for hook in hooks:
            name = f"{hook['kind']} {hook['metadata'].get('name', '')}"
            if hook["kind"] not in ("Pod", "Job"):
                raise BadInput(f"its test hook {name} is neither a Pod nor a Job. Use `helm test` itself")
            if (hook["metadata"].get("namespace") or namespace) != namespace:
                raise BadInput(f"its test hook {name} is in another namespace. Use `helm test` itself")
        return hooks


def _bounded(spec: Obj, goal: Goal) -> Obj:
    deadline = ceil(goal.opened.timeout) + _DEADLINE_MARGIN
    kept = {key: value for key, value in spec.items() if key not in ("selector", "manualSelector", "suspend")}
    return kept | {
        "activeDeadlineSeconds": min(deadline, spec.get("activeDeadlineSeconds") or deadline),
        "ttlSecondsAfterFinished": deadline + _TTL,
    }
