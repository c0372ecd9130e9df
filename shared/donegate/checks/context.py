"""The world, and what the goal around a check adds to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from pydantic import Field

from donegate.checks.cluster_view import ClusterView
from donegate.checks.probes import CelProbe, Probe
from donegate.core.objects import Data, Obj, Ref, dig
from donegate.criteria.check_types import Absent, Check, Expr, Healthy, Matches, ObjectTarget
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome, Version
from donegate.settings.checks import CheckSettings


class WorkloadState(Data):
    """How one object stood at approval."""

    ref: Ref
    uid: str = ""
    labels: dict[str, str] = Field({})
    replicas: int | None = None
    healthy: bool = False
    wired: bool = False
    needs: tuple[str, ...] = Field((), description="The keys of the objects that it depends on")


class Baseline(Data):
    """The cluster at approval, as far as the criteria care. Objects are named by `Ref.key`."""

    objects: dict[str, Obj] = Field({}, description="What expressions see as `before`")
    covered: tuple[str, ...] = Field((), description="The targets that were looked for")
    crashes: dict[str, float] = Field({}, description="Seconds that a workload ran before its last crash")
    inventory: dict[str, tuple[WorkloadState, ...]] = Field({}, description="By namespace")
    unread: dict[str, str] = Field({}, description="Why a target or a namespace could not be recorded")


@dataclass(frozen=True)
class GoalContext:
    """What is known of the goal whose criteria these are. A bare rubric has none of it."""

    baseline: Baseline | None = None
    written: tuple[Ref, ...] = ()
    # Among those written. Removing one again harms nobody.
    created: frozenset[Ref] = frozenset()
    # Among those written: the ConfigMaps and Secrets whose data changed.
    reconfigured: frozenset[Ref] = frozenset()
    at_least: tuple[Version, ...] = ()
    # By uid: the editions that a change through Git is to replace.
    outgoing: Mapping[str, str] = field(default_factory=dict)
    earlier: tuple[Outcome, ...] = ()


@dataclass
class GoalFacts:
    """Everything that stays the same while a set of criteria is judged."""

    criteria: Sequence[Criterion]
    context: GoalContext
    settings: CheckSettings
    # The uids of Jobs that were seen to succeed.
    succeeded: set[str] = field(default_factory=set)

    @cached_property
    def checks(self) -> list[Check]:
        return [criterion.check for criterion in self.criteria if criterion.check]

    @cached_property
    def removals(self) -> list[Absent]:
        return [check for check in self.checks if isinstance(check, Absent)]

    @cached_property
    def scalings_to_zero(self) -> list[ObjectTarget]:
        return [check for check in self.checks if isinstance(check, ObjectTarget) and _asks_for_zero(check)]

    @cached_property
    def written_versions(self) -> dict[str, Version]:
        return {version.uid: version for version in self.context.at_least if version.uid}


def _asks_for_zero(check: ObjectTarget) -> bool:
    if isinstance(check, Matches):
        return bool(dig(check.fields, "spec", "replicas") == 0)
    if isinstance(check, Expr):
        return "self.spec.replicas==0" in "".join(check.expect.split()).split("&&")
    return isinstance(check, Healthy) and check.allow_zero


def target_key(target: ObjectTarget) -> str:
    return f"{target.api_version or ''}|{target.kind}|{target.namespace}|{target.name or target.selector}"


def served_key(target: ObjectTarget) -> str:
    return f"{target.api_version or ''}|{target.kind}"


class CheckContext(ClusterView, Protocol):
    @property
    def goal(self) -> GoalFacts: ...

    def ask[Reply](self, question: Probe[Reply]) -> Reply:
        """Interrupts and fails as `get` does."""

    def evaluate(self, expression: str, /, **variables: object) -> CelProbe: ...

    def survey[Reply](self, summarise: Callable[[CheckContext, str], Reply], namespace: str) -> Reply:
        """Summarises a namespace once, however many of the check's objects want to know."""

    def expired_jobs(self, namespace: str | None) -> list[Obj]:
        """The last state of Jobs that their TTL removed while we watched."""
