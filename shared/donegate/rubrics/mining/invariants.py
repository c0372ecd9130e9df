"""Mines a cluster's invariants, with separate rules for each job if it holds several."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from donegate.rubrics.invariants import Invariant
from donegate.rubrics.mining.shapes import MIN_CALLS_IF_UNCERTAIN, Shape, rules
from donegate.rubrics.mining.summary import take_within
from donegate.rubrics.rows import AuditRow
from donegate.rubrics.rubric import MAX_INVARIANTS

MAX_VARIANTS = 64
MAX_TOOLS = 100
MAX_BYTES = 100_000

# A tool, and the names of the arguments. None stands for all those past the limit.
Variant = tuple[str | None, frozenset[str] | None]
Variants = list[tuple[Variant, Shape]]


class Profile:
    """The shapes of the successful calls of one cluster."""

    def __init__(self) -> None:
        self.shapes: dict[Variant, Shape] = {}

    def add(self, row: AuditRow, call: int) -> None:
        arguments = {} if row.arguments is None else row.arguments
        names = (
            [key for key, value in arguments.items() if value is not None] if type(arguments) is dict else ()
        )
        variant: Variant = (row.tool, frozenset(names))
        shape = self.shapes.get(variant) or self._shape_for_new(variant)
        shape.add(arguments, call)

    def _shape_for_new(self, variant: Variant) -> Shape:
        if len(self.shapes) >= MAX_VARIANTS:
            variant = (variant[0], None)
        if len(self.shapes) >= MAX_VARIANTS + MAX_TOOLS and variant not in self.shapes:
            variant = (None, None)
        return self.shapes.get(variant) or self.shapes.setdefault(variant, Shape())


@dataclass(frozen=True)
class _Job:
    shape: Shape
    tool: str | None = None
    given: tuple[str, ...] = ()


def mine(*profiles: Profile, strong: bool = True) -> tuple[Invariant, ...]:
    """Return the invariants, shallowest first. A rule of the whole cluster is not repeated for its jobs."""
    variants = [variant for profile in profiles for variant in profile.shapes.items()]
    common = {rule.path: rule for rule in rules(_union(variants), strong=strong)}
    special = [
        rule.model_copy(update={"tool": job.tool, "given": job.given})
        for job in _jobs(variants)
        for rule in rules(job.shape, strong=strong)
        if not (strong and rule.path in common and common[rule.path].implies(rule))
    ]
    shallowest = sorted([*common.values(), *special], key=lambda rule: len(rule.path))
    return take_within(shallowest[:MAX_INVARIANTS], MAX_BYTES)


def _union(variants: Variants) -> Shape:
    return Shape.union(shape for _, shape in variants)


def _jobs(variants: Variants) -> Iterator[_Job]:
    by_tool: dict[str | None, Variants] = {}
    for variant in variants:
        by_tool.setdefault(variant[0][0], []).append(variant)
    if None in by_tool:
        return
    jobs = [_Job(_union(own), tool) for tool, own in by_tool.items()]
    if len({frozenset(job.shape.required_fields()) for job in jobs}) <= 1:
        yield from _jobs_by_arguments(variants, None)
        return
    for job in jobs:
        yield job
        yield from _jobs_by_arguments(by_tool[job.tool], job.tool)


def _jobs_by_arguments(variants: Variants, tool: str | None) -> list[_Job]:
    """Split calls into groups of arguments that never appear together, if there are such groups."""
    common = _union(variants).required_fields()
    own = [((names or frozenset()) - common, shape) for (_, names), shape in variants]
    if not all(names for names, _ in own):
        return []
    jobs = [
        _Job(Shape.union(shape for names, shape in own if names <= family), tool, tuple(sorted(family)))
        for family in _overlapping(names for names, _ in own)
    ]
    jobs = [job for job in jobs if job.shape.calls >= MIN_CALLS_IF_UNCERTAIN and len(job.given) <= 20]
    return jobs if len(jobs) > 1 else []


def _overlapping(sets: Iterable[frozenset[str]]) -> list[frozenset[str]]:
    families: list[frozenset[str]] = []
    for names in sets:
        joined = names.union(*(family for family in families if family & names))
        families = [family for family in families if not family & names] + [joined]
    return families
