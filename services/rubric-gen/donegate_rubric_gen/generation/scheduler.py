"""Starts runs, on demand and on schedule, one at a time across all replicas."""

import asyncio
import logging
import time
from dataclasses import dataclass

from donegate.bus.connection import Bus
from donegate.jury.panel import Jury
from donegate.llm.model import Model
from donegate.rubrics.messages import Generate, GenerationReport
from donegate.settings import Settings
from donegate_rubric_gen.generation.run import Generation
from donegate_rubric_gen.generation.runs import RunStore
from donegate_rubric_gen.mining.audit import cluster_window

log = logging.getLogger(__name__)

# A temporary stack stops before this, so it never pays for model calls.
_STARTUP_DELAY = 600


@dataclass(frozen=True)
class RunScheduler:
    bus: Bus
    settings: Settings
    runs: RunStore
    model: Model | None
    jury: Jury | None

    async def on_demand(self, request: Generate) -> GenerationReport:
        if request.dry_run:
            return await self._run(request)
        async with self.runs.lock():
            return await self._run(request)

    async def on_schedule(self) -> None:
        await asyncio.sleep(min(_STARTUP_DELAY, self.settings.rubric_interval))
        while True:
            await asyncio.sleep(await self._until_due())
            async with self.runs.lock():
                await self._run_if_due()

    async def _until_due(self) -> float:
        return await self.runs.last_scheduled() + self.settings.rubric_interval - time.time()

    async def _run_if_due(self) -> None:
        # Every replica wakes. Those that get the lease later find the run done.
        if await self._until_due() > 0:
            return
        report = await self._run(Generate())
        await self.runs.record_scheduled()
        summary = report.census
        new = sum(result.outcome in ("active", "draft") for result in report.results)
        log.info("%d new rubrics from %d rows, and %d bad rows", new, summary.rows, summary.bad_rows)
        if report.stopped:
            log.warning("rubric generation stopped calling models: %s", report.stopped)

    async def _run(self, request: Generate) -> GenerationReport:
        summary, clusters = request.census, request.clusters
        if summary is None:
            clustering = await cluster_window(self.bus, request.window or self.settings.rubric_window)
            summary = clustering.census()
            clusters = await asyncio.to_thread(clustering.clusters, request, self.settings)
        elif not request.dry_run:
            await self.runs.record_file(summary)
        return await Generation(self.bus, self.settings, self.model, self.jury, request, summary).run(
            clusters
        )
