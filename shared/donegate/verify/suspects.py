"""Reads the cause of a likely failure while the verifier still waits, so that progress output can show it."""

import asyncio
from collections.abc import Callable

from donegate.criteria.outcomes import Finding, Outcome
from donegate.verify.causes import log_lines, with_causes
from donegate.verify.dump import Source

# These may still recover, but a normal start does not have them.
_SUSPECT_RULES = {
    *("healthy/crash", "healthy/image-pull", "healthy/container-create", "healthy/unschedulable"),
    *("healthy/missing-reference", "healthy/missing-key", "healthy/readiness-probe"),
}
_MAX_SUSPECTS = 10
# An event or a log may arrive after the status that it explains.
_RETRY_AFTER = (2, 5, 15)


class Suspects:
    def __init__(self, reader: Source, on_found: Callable[[], None]) -> None:
        self._reader, self._on_found = reader, on_found
        self._reads: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._causes: dict[tuple[str, str], str] = {}

    def close(self) -> None:
        for read in self._reads.values():
            read.cancel()

    def investigate(self, outcomes: list[Outcome]) -> None:
        """Starts to read the cause of each outcome's first suspect finding, once."""
        for outcome in outcomes:
            finding = next((one for one in outcome.findings if one.rule in _SUSPECT_RULES), None)
            if finding and _key(finding) not in self._reads and len(self._reads) < _MAX_SUSPECTS:
                alone = outcome.model_copy(update={"findings": (finding,)})
                self._reads[_key(finding)] = asyncio.create_task(self._read(alone))

    def explained(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Adds the causes that were read so far, and the log lines that a later read did not get."""
        return [
            outcome.model_copy(update={"findings": tuple(map(self._with_cause, outcome.findings))})
            if outcome.findings and self._causes
            else outcome
            for outcome in outcomes
        ]

    def _with_cause(self, finding: Finding) -> Finding:
        earlier = self._causes.get(_key(finding), "")
        if finding.cause:
            logged = [] if log_lines(finding.cause) else log_lines(earlier)
            return finding.model_copy(update={"cause": "\n".join([finding.cause, *logged])})
        return finding.model_copy(update={"cause": earlier})

    async def _read(self, outcome: Outcome) -> None:
        for delay in (0, *_RETRY_AFTER):
            await asyncio.sleep(delay)
            [explained] = await with_causes([outcome], self._reader)
            [finding] = explained.findings
            if finding.cause:
                self._causes[_key(finding)] = finding.cause
                self._on_found()
                if finding.rule != "healthy/crash" or log_lines(finding.cause):
                    return


def _key(finding: Finding) -> tuple[str, str]:
    return finding.object, finding.rule
