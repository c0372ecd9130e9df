"""The data model of the `job` check, and the worker's record of the Jobs that it started for one."""

from hashlib import sha256
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from donegate.core.objects import Data
from donegate.criteria.outcomes import Version

_Name = Annotated[str, Field(min_length=1, max_length=253)]
_Argument = Annotated[str, Field(max_length=8000)]

# Replaces each command of a start check. No image has this file, so the container is set up and runs nothing.
NO_COMMAND = "/donegate-start-check/runs-nothing"


class JobWorkload(Data):
    kind: Literal["Deployment", "StatefulSet", "DaemonSet", "CronJob"]
    name: _Name
    container: _Name | None = Field(None, description="Its first by default")
    writable: bool = Field(False, description="Allow writes to its volumes")


class JobCheck(Data):
    """Code that is run after the change succeeds. Give image and command, or cron_job, or helm_test."""

    type: Literal["job"] = "job"
    namespace: _Name | None = Field(None, description="Defaults to the rubric's or the goal's namespace")
    image: str | None = Field(None, pattern=r"^\S+$", max_length=500)
    command: tuple[_Argument, ...] = Field((), max_length=100, description="Must exit with 0. Has no shell")
    workload: JobWorkload | None = Field(
        None, description="The command gets its variables, volumes and ServiceAccount"
    )
    cron_job: _Name | None = Field(None, description="Run this CronJob once, with all its effects")
    start_only: bool = Field(False, description="With cron_job: start its pod, but run none of its commands")
    helm_test: _Name | None = Field(None, description="Run the test hooks of this Helm release")
    contains: str | None = Field(None, min_length=1, description="Text that the output must have")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if sum(map(bool, (self.image or self.command, self.cron_job, self.helm_test))) != 1:
            raise ValueError("give one of: image with command, cron_job, or helm_test")
        if bool(self.image) != bool(self.command):
            raise ValueError("give both image and command")
        if self.workload and not self.command:
            raise ValueError("workload needs image and command")
        if self.start_only and (self.contains or not self.cron_job):
            raise ValueError("start_only needs cron_job, and has no output for contains")
        return self

    def in_namespace(self, namespace: str) -> Self:
        return self if self.namespace else self.model_copy(update={"namespace": namespace})

    @property
    def key(self) -> str:
        """Identifies what is run. Checks that differ only in `contains` share one run."""
        return sha256(self.model_dump_json(exclude={"contains"}, exclude_defaults=True).encode()).hexdigest()

    @property
    def source(self) -> tuple[str, str] | None:
        """The kind and name of the object whose pod template is used."""
        if self.workload:
            return self.workload.kind, self.workload.name
        return ("CronJob", self.cron_job) if self.cron_job else None


class StartedJobs(Data):
    """The Jobs that the worker started for one check, or why it started none."""

    jobs: tuple[Version, ...] = ()
    problem: str = ""
    notes: tuple[str, ...] = ()
