"""The rubric service's requests, replies and event."""

from typing import Literal

from pydantic import Field

from donegate.core.duration import Seconds
from donegate.core.objects import Data
from donegate.goal.usage import Usage
from donegate.rubrics.invariants import Invariant
from donegate.rubrics.mining.summary import AuditSummary, RowCluster, ToolUsage
from donegate.rubrics.rubric import MAX_INVARIANTS, GeneratedRubric, Provenance, Score, Status

QUERY = "donegate.rubrics.query"
COMMAND = "donegate.rubrics.command"
GENERATED = "donegate.rubrics.event.RubricGenerated"


class RubricName(Data):
    agent: str = Field(min_length=1, max_length=1000)
    action: str = Field(min_length=1, max_length=1000)


class RubricVersion(RubricName):
    version: int | None = None


class Pin(RubricName):
    pinned: bool = True


class EditRubric(RubricName):
    version: int = Field(description="The version that was edited; refused if it is no longer current")
    text: str | None = Field(None, min_length=1, max_length=4000)
    invariants: tuple[Invariant, ...] | None = Field(None, max_length=MAX_INVARIANTS)
    by: str = Field("approver", max_length=1000)


class Import(Data):
    rubric: GeneratedRubric
    by: str = Field("approver", max_length=1000)


class RubricPageQuery(Data):
    offset: int = Field(0, ge=0)


class Options(Data):
    """Options of a generation run. Null uses the service's setting."""

    window: Seconds | None = None
    min_samples: int | None = Field(None, ge=1)
    max_clusters: int | None = Field(None, ge=1, le=1000)
    dry_run: bool = False
    force: bool = Field(False, description="Also regenerate rubrics that have not drifted")


class Generate(Options):
    census: AuditSummary | None = Field(
        None, description="The summary of the client's file; null reads the audit stream"
    )
    clusters: tuple[RowCluster, ...] = ()
    spent: tuple[Usage, ...] = Field((), description="Usage of earlier requests for this file")


class Result(ToolUsage):
    outcome: Literal["active", "draft", "planned", "unchanged", "skipped"]
    detail: str = ""
    version: int | None = None
    invariants: int = 0
    provisional: bool = False


class GenerationReport(Data):
    census: AuditSummary
    results: tuple[Result, ...] = ()
    usage: tuple[Usage, ...] = ()
    stopped: str | None = Field(None, description="Why the run called no more models")


class RubricSummary(RubricName):
    status: Status | Literal["none"] = "none"
    version: int | None = None
    draft_version: int | None = None
    pinned: bool = False
    origin: str | None = None
    provisional: bool = False
    invariants_only: bool = False
    invariants: int = 0
    invariant_score: Score | None = None
    jury_score: Score | None = None
    calls: int = Field(0, description="Recent calls")


class RubricListing(Data):
    rubrics: tuple[RubricSummary, ...] = Field(
        (), description="The most used first, including actions without a rubric"
    )
    calls: int = 0
    covered_calls: int = 0
    coverage: float | None = Field(None, description="The share of recent calls that has an active rubric")
    next_offset: int | None = None


class RubricDetails(Data):
    rubric: GeneratedRubric
    pinned: bool
    versions: tuple[Provenance, ...] = Field(description="The newest first")


class LoadedRubric(Data):
    rubric: GeneratedRubric | None


class RubricGenerated(Data):
    type: Literal["RubricGenerated"] = "RubricGenerated"
    agent: str
    action: str
    version: int
    status: Status
    provenance: Provenance
