"""Summaries of audit rows for rubric generation: masked, and small enough to send."""

from collections.abc import Iterable

from pydantic import Field

from donegate.core.objects import Data
from donegate.rubrics.invariants import Invariant
from donegate.rubrics.rows import AuditRow
from donegate.rubrics.rubric import MAX_INVARIANTS, Score


class ToolUsage(Data):
    agent: str = Field(min_length=1, max_length=1000)
    action: str = Field(min_length=1, max_length=1000)
    successes: int = Field(0, ge=0)
    failures: int = Field(0, ge=0)

    @property
    def calls(self) -> int:
        return self.successes + self.failures


class RowCluster(ToolUsage):
    """The calls of one agent for one action."""

    invariants: tuple[Invariant, ...] = Field((), max_length=MAX_INVARIANTS)
    observed: tuple[Invariant, ...] = Field((), description="Every rule that held, even with little evidence")
    score: Score = Field(Score(), description="The invariants' trial score")
    provisional: bool = False
    response_fields: tuple[str, ...] = ()
    samples: tuple[AuditRow, ...] = Field((), description="Good calls to write from")
    counter_examples: tuple[AuditRow, ...] = ()
    held_back: tuple[AuditRow, ...] = Field((), description="Good calls that the writer never sees")
    held_back_failures: tuple[AuditRow, ...] = ()


class AuditSummary(Data):
    """Counts of the audit rows that were read."""

    source: str
    rows: int = 0
    bad_rows: int = 0
    clusters: int = 0
    problems: tuple[str, ...] = Field((), description="The first bad rows, each with its line")
    uses: tuple[ToolUsage, ...] = Field((), description="The most used first")


def take_within[Item: Data](items: Iterable[Item], size: int) -> tuple[Item, ...]:
    """Return the leading items that fit in `size` bytes of JSON."""
    taken = []
    for item in items:
        # Some senders put a space after each comma and colon.
        data = item.model_dump_json().encode()
        size -= len(data) + data.count(b",") + data.count(b":") + 2
        if size < 0:
            break
        taken.append(item)
    return tuple(taken)
