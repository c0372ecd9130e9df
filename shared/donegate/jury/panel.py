"""The jury's interface: judges criteria, and reviews drafted checks."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import batched
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel

from donegate.core.masking.text import mask_text
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome
from donegate.errors import BadInput
from donegate.goal.usage import Usage, merged
from donegate.jury.ballot import StoredVote, Task, VoteRequest
from donegate.jury.case import Case, Evidence, EvidenceItem
from donegate.llm.names import family, same_model
from donegate.settings import Settings

if TYPE_CHECKING:
    from donegate.bus.connection import Bus

NO_PANEL = "needs a jury, and none is configured: set DONEGATE_JURORS or DONEGATE_MODEL"

_KNOWN_FAMILIES = ("anthropic", "openai", "gemini")
_CRITERIA_ON_A_BALLOT = 8


def configured_panel(settings: Settings) -> dict[str, str]:
    """Return each juror's model, in the order asked. It is empty if only the juror's name is known.

    Jurors receive cluster data, so only a model that the user named is used. An API key is not enough.
    """
    model = settings.model or settings.worker_model or settings.planner_model or settings.rubric_model
    if settings.jurors or not model:
        return dict(settings.jurors)
    if settings.model and family(model) in _KNOWN_FAMILIES:
        return {family(model): model}
    return {"default": model}


class Decision(NamedTuple):
    outcomes: list[Outcome]
    usages: tuple[Usage, ...]  # Reused votes are not counted.


class Jury:
    def __init__(self, bus: Bus, settings: Settings) -> None:
        self._bus = bus
        self._settings = settings
        self._panel = configured_panel(settings)
        self.names = tuple(self._panel)

    async def judge(self, case: Case, *, worker_model: str | None = None, everyone: bool = False) -> Decision:
        """Return one outcome for each criterion, in order. `everyone` waits for all jurors' votes."""
        if checked := [criterion.id for criterion in case.criteria if criterion.check]:
            raise BadInput(f"a jury does not judge a criterion that has a check: {', '.join(checked)}")
        outcomes = {one.id: outcome for one in case.criteria if (outcome := self._undecidable(one.id, case))}
        sentences: dict[tuple[EvidenceItem, ...], dict[str, str]] = defaultdict(dict)
        for criterion in case.criteria:
            if criterion.id not in outcomes:
                sentences[case.evidence[criterion.id]][criterion.id] = criterion.text
        requests = [
            request
            for items, criteria in sentences.items()
            for request in _vote_requests(
                "judge", criteria, Evidence(exhibits=items).within(self._settings.jury_evidence_chars)
            )
        ]
        decision = await self._collect_votes(self._panel, requests, self._settings.jury_timeout, everyone)
        for outcome in decision.outcomes:
            notes = (*outcome.notes, *_own_model_note(outcome, worker_model))
            versions = case.versions.get(outcome.id, ())
            outcomes[outcome.id] = outcome.model_copy(update={"notes": notes, "objects": versions})
        return Decision([outcomes[criterion.id] for criterion in case.criteria], decision.usages)

    async def review_checks(
        self, criteria: Sequence[Criterion], planner_model: str | None
    ) -> tuple[dict[str, str], tuple[Usage, ...]]:
        """Ask whether each check proves its sentence, using a juror whose model is not the planner's."""
        sentences = {
            one.id: f"{one.text}\nCheck: {_describe_check(one.check)}" for one in criteria if one.check
        }
        concerns: dict[str, str] = {}
        usages: list[Usage] = []
        # A person is waiting for the proposal, so all the jurors that are tried share one deadline.
        deadline = time.monotonic() + self._settings.jury_late
        for juror, model in self._panel.items():
            time_left = deadline - time.monotonic()
            if not sentences or time_left <= 0 or same_model(model, planner_model):
                continue
            decision = await self._collect_votes(
                {juror: model}, _vote_requests("review", sentences, Evidence()), time_left
            )
            usages += decision.usages
            for id, vote in ((outcome.id, vote) for outcome in decision.outcomes for vote in outcome.votes):
                if vote.vote in ("INVALID", "SILENT"):
                    concerns[id] = f"not reviewed: {juror}: {vote.reasons}"
                elif not same_model(vote.model, planner_model):
                    concerns[id] = "" if vote.vote == "PASS" else f"{juror}: {vote.reasons}"
                    del sentences[id]
        return {id: concern for id, concern in concerns.items() if concern}, merged(usages)

    async def ask_one(self, juror: str, model: str, request: VoteRequest) -> StoredVote:
        """Ask one juror about one criterion. Its vote is SILENT if none comes in time."""
        from donegate.jury.voting_round import VotingRound, VotingRules

        rules = VotingRules(late=self._settings.jury_timeout, timeout=self._settings.jury_timeout)
        return await VotingRound(self._bus, {juror: model}, request, rules).single_vote()

    def _undecidable(self, id: str, case: Case) -> Outcome | None:
        if not self._panel:
            return Outcome(id=id, outcome="unknown", reason=NO_PANEL)
        if id in case.gaps or case.evidence.get(id):
            return case.gaps.get(id)
        return Outcome(id=id, outcome="unknown", reason="there is no evidence: name some under `evidence`")

    async def _collect_votes(
        self,
        panel: Mapping[str, str],
        requests: Sequence[VoteRequest],
        timeout: float,
        everyone: bool = False,
    ) -> Decision:
        # Imported here, so that `configured_panel` can be used without loading the NATS client.
        from donegate.jury.voting_round import VotingRound, VotingRules

        # At most half the timeout, so that the replacement for a late juror has time to vote.
        rules = VotingRules(min(self._settings.jury_late, timeout / 2), timeout, self._settings.jury_ask_all)
        if everyone:
            rules = replace(rules, late=timeout, ask_all=True)
        results = await asyncio.gather(
            *(VotingRound(self._bus, panel, request, rules).run() for request in requests)
        )
        outcomes = [
            outcome.model_copy(update={"notes": _truncation_note(request.evidence)})
            for request, (found, _) in zip(requests, results, strict=True)
            for outcome in found
        ]
        return Decision(outcomes, merged(usage for _, usages in results for usage in usages))


def _vote_requests(task: Task, criteria: Mapping[str, str], evidence: Evidence) -> list[VoteRequest]:
    items = [(id, mask_text(text)) for id, text in criteria.items()]
    batches = batched(items, _CRITERIA_ON_A_BALLOT, strict=False)
    return [VoteRequest(task=task, criteria=dict(batch), evidence=evidence) for batch in batches]


def _describe_check(check: BaseModel) -> str:
    meaning = " ".join((type(check).__doc__ or "").split())
    return f"{check.model_dump_json(exclude_none=True)}\n{meaning}"


def _truncation_note(evidence: Evidence) -> tuple[str, ...]:
    return (f"the jury was not shown all the evidence: {evidence.omitted}",) if evidence.omitted else ()


def _own_model_note(outcome: Outcome, worker_model: str | None) -> Iterable[str]:
    deciding = [vote for vote in outcome.votes if vote.vote in ("PASS", "KILL")]
    if deciding and all(same_model(vote.model, worker_model) for vote in deciding):
        yield f"judged only by the worker's own model, {worker_model}; DONEGATE_JURORS adds others"
