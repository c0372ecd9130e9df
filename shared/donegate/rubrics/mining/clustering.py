"""Groups a stream of audit rows into clusters by (agent, action), in bounded memory."""

from collections.abc import Iterable

from donegate.rubrics.excerpts import common_response_fields, excerpt
from donegate.rubrics.invariants import Invariant, applies, violations
from donegate.rubrics.messages import Options
from donegate.rubrics.mining.invariants import Profile, mine
from donegate.rubrics.mining.mutations import damaged_arguments
from donegate.rubrics.mining.sampling import EvenSample, evenly
from donegate.rubrics.mining.shapes import MIN_CALLS
from donegate.rubrics.mining.summary import AuditSummary, RowCluster, ToolUsage, take_within
from donegate.rubrics.rows import AuditRow, BadRow
from donegate.rubrics.rubric import Score
from donegate.settings.rubrics import RubricSettings

SAMPLES = 5
COUNTER_EXAMPLES = 3
HOLD_BACK_ONE_IN = 4
LONGEST_BATCH = 10
MAX_CLUSTERS = 5000
MAX_PROBLEMS = 20


class Clustering:
    def __init__(self, source: str, unit: str = "line") -> None:
        self._unit = unit
        self._source = source
        self._clusters: dict[tuple[str, str], _ClusterBuilder] = {}
        self._rows = self._bad_rows = 0
        self._problems: list[str] = []

    def add(self, row: AuditRow | BadRow) -> None:
        if isinstance(row, BadRow):
            self._bad_rows += 1
            if len(self._problems) < MAX_PROBLEMS:
                self._problems.append(f"{self._unit} {row.line}: {row.reason}")
            return
        self._rows += 1
        key = (row.agent, row.action)
        if key not in self._clusters:
            # An agent that puts ids in its action names must not crowd out the others.
            if len(self._clusters) >= MAX_CLUSTERS:
                self._clusters = dict(self._ranked()[: MAX_CLUSTERS // 2])
            self._clusters[key] = _ClusterBuilder()
        self._clusters[key].add(row)

    def census(self) -> AuditSummary:
        return AuditSummary(
            source=self._source,
            rows=self._rows,
            bad_rows=self._bad_rows,
            clusters=len(self._clusters),
            problems=tuple(self._problems),
            uses=take_within((builder.usage(*key) for key, builder in self._ranked()), 100_000),
        )

    def clusters(self, options: Options, settings: RubricSettings) -> tuple[RowCluster, ...]:
        """Summarise the clusters that have enough successful calls, the most used first."""
        min_samples = options.min_samples or settings.rubric_min_samples
        max_clusters = options.max_clusters or settings.rubric_max_clusters
        large = [(key, builder) for key, builder in self._ranked() if builder.successes >= min_samples]
        return tuple(builder.summary(*key) for key, builder in large[:max_clusters])

    def _ranked(self) -> list[tuple[tuple[str, str], _ClusterBuilder]]:
        return sorted(
            self._clusters.items(), key=lambda item: (-item[1].successes - item[1].failures, item[0])
        )


class _Split:
    """One side of the split of successful calls: those for writing a rubric, or those for testing it."""

    def __init__(self) -> None:
        self.count = 0
        self.profile = Profile()
        self.by_order: EvenSample[AuditRow] = EvenSample()
        self.by_time: EvenSample[AuditRow] = EvenSample()
        self.by_tool: dict[str, AuditRow] = {}

    def add(self, row: AuditRow) -> None:
        self.profile.add(row, self.count)
        self.by_order.add(self.count, row)
        if row.time:
            self.by_time.add(int(row.time.timestamp()), row)
        if len(self.by_tool) < SAMPLES:
            self.by_tool.setdefault(row.tool, row)
        self.count += 1

    def samples(self) -> list[AuditRow]:
        """Pick samples spread over time, or by order if rows have no time. Every tool is included."""
        by_time = self.by_time.items()
        rows = by_time if len(by_time) >= SAMPLES else self.by_order.items()
        tools = {row.tool for row in evenly(rows, SAMPLES)}
        missed = [row for tool, row in self.by_tool.items() if tool not in tools]
        return evenly(rows, SAMPLES - len(missed)) + missed


class _ClusterBuilder:
    def __init__(self) -> None:
        self.successes = self.failures = 0
        self._training, self._held_back = _Split(), _Split()
        self._failed: EvenSample[AuditRow] = EvenSample()
        self._run: str | None = None
        self._batch = self._in_batch = 0

    def add(self, row: AuditRow) -> None:
        if not row.success:
            self._failed.add(self.failures, row)
            self.failures += 1
            return
        # Consecutive calls of one run are similar, so they go to the same side of the split.
        if row.run is None or row.run != self._run or self._in_batch >= LONGEST_BATCH:
            self._run, self._batch, self._in_batch = row.run, self._batch + 1, 0
        self._in_batch += 1
        self.successes += 1
        (self._training if self._batch % HOLD_BACK_ONE_IN else self._held_back).add(row)

    def usage(self, agent: str, action: str) -> ToolUsage:
        return ToolUsage(agent=agent, action=action, successes=self.successes, failures=self.failures)

    def summary(self, agent: str, action: str) -> RowCluster:
        training, held_back, failed = self._training, self._held_back, self._failed.items()
        invariants = mine(training.profile, held_back.profile)
        all_rows = training.by_order.items() + held_back.by_order.items()
        provisional = training.count < MIN_CALLS or held_back.count < 2
        samples = evenly(all_rows, SAMPLES) if provisional else training.samples()
        unseen = [] if provisional else held_back.by_order.items()
        novel = [row for row in unseen if all(row.arguments != sample.arguments for sample in samples)]
        return RowCluster(
            **self.usage(agent, action).model_dump(),
            invariants=invariants,
            observed=mine(training.profile, held_back.profile, strong=False),
            score=_score(mine(training.profile), invariants, unseen, unseen or samples),
            provisional=provisional,
            response_fields=common_response_fields(all_rows),
            samples=_excerpts(samples),
            counter_examples=_excerpts(evenly(failed[::2], COUNTER_EXAMPLES)),
            held_back=_excerpts(evenly(novel if len(novel) > 1 else unseen, SAMPLES)),
            held_back_failures=_excerpts(evenly(failed[1::2], COUNTER_EXAMPLES)),
        )


def _excerpts(rows: Iterable[AuditRow]) -> tuple[AuditRow, ...]:
    return tuple(map(excerpt, rows))


def _score(
    blind: tuple[Invariant, ...], final: tuple[Invariant, ...], unseen: list[AuditRow], good: list[AuditRow]
) -> Score:
    """Score `blind`, which was mined without the unseen rows, on those, and `final` on damaged copies."""
    damaged = [copy for row in good for copy in damaged_arguments(row, _required(final, row)[:10])]
    return Score(
        good=len(unseen),
        good_passed=sum(not violations(blind, row) for row in unseen),
        bad=len(damaged),
        bad_killed=sum(bool(violations(final, row)) for row in damaged),
    )


def _required(invariants: tuple[Invariant, ...], row: AuditRow) -> list[str]:
    return [
        rule.path[0] for rule in invariants if rule.required and len(rule.path) == 1 and applies(rule, row)
    ]
