"""Adds to a proposal what its `job` checks need: start checks, scope, and a notice of what will run."""

import shlex
from collections.abc import Sequence

from donegate.core.objects import Ref
from donegate.criteria.check_types import Healthy
from donegate.criteria.criterion import Criterion
from donegate.criteria.job_type import JobCheck
from donegate.goal.scope import Scope
from donegate.manifests.derive import start_criterion


def start_criteria(drafted: Sequence[Criterion], changed: Sequence[Ref]) -> list[Criterion]:
    """Returns a start check for each CronJob that a model's plan makes or changes, unless it has a trial."""
    named = [
        Ref(api_version="batch/v1", kind="CronJob", namespace=one.check.namespace, name=one.check.name)
        for one in drafted
        if isinstance(one.check, Healthy) and one.check.is_about_cron_jobs and one.check.name
    ]
    named += [ref for ref in changed if (ref.group, ref.kind) == ("batch", "CronJob")]
    covered = {
        (one.check.namespace, one.check.cron_job) for one in drafted if isinstance(one.check, JobCheck)
    }
    return [start_criterion(ref) for ref in dict.fromkeys(named) if (ref.namespace, ref.name) not in covered]


def scope_of(criteria: Sequence[Criterion], derived: Sequence[str], allowed: Scope) -> Scope:
    """Returns the scope of the Jobs. Privilege is never implied by the files: it must be allowed."""
    checks = [one.check for one in criteria if isinstance(one.check, JobCheck) and one.id not in derived]
    return Scope(
        namespaces=tuple(sorted({check.namespace for check in checks if check.namespace})),
        privilege=allowed.privilege and not all(check.start_only for check in checks),
    )


def notices(criteria: Sequence[Criterion]) -> list[str]:
    """Says what each check runs, whatever its sentence says."""
    checks = [one.check for one in criteria if isinstance(one.check, JobCheck)]
    return list(dict.fromkeys(map(_notice, checks)))


def _notice(check: JobCheck) -> str:
    if check.start_only:
        return (
            "To show that a CronJob starts, a temporary Job pulls its images and mounts its volumes. "
            "None of its commands is run."
        )
    runs = f"This runs code in {check.namespace} after each attempt"
    if check.cron_job:
        return f"{runs}: CronJob {check.cron_job}, as it is then, with its rights and all its effects."
    if check.helm_test:
        return f"{runs}: the test hooks of Helm release {check.helm_test}, with the rights that they ask for."
    rights = "with no Secrets, volumes or ServiceAccount token"
    if workload := check.workload:
        volumes = "writable" if workload.writable else "read-only"
        rights = (
            f"with the variables, Secrets, {volumes} volumes and ServiceAccount "
            f"of {workload.kind} {workload.name}, as it is then"
        )
    return f"{runs}: `{shlex.join(check.command)}` in the image {check.image}, {rights}."
