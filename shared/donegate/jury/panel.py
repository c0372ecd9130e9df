"""The jury as its callers see it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import batched
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel

from donegate.core.masking import mask_text
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome
from donegate.errors import BadInput
from donegate.goal.usage import Usage, merged
from donegate.jury.ballot import Task, VoteRequest
from donegate.jury.case import Case, Evidence, EvidenceItem
from donegate.llm.names import family, same_model
from donegate.settings import Settings

if TYPE_CHECKING:
    from donegate.bus.connection import Bus

NO_PANEL = "needs a jury, and none is configured: set DONEGATE_JURORS or DONEGATE_MODEL"

_KNOWN_FAMILIES = ("anthropic", "openai", "gemini")
_CRITERIA_ON_A_BALLOT = 8


def configured_panel(settings: Settings) -> dict[str, str]:
    """Each juror's model, in the order asked. The model is empty where only the name is known.

    Jurors are sent cluster evidence, so only a model that the user named is one. An API key names nothing.
    """
    model = settings.model or settings.worker_model or settings.planner_model or settings.rubric_model
    if settings.jurors or not model:
        return dict(settings.jurors)
    if settings.model and family(model) in _KNOWN_FAMILIES:
        return {family(model): model}
    return {"default": model}


class Decision(NamedTuple):
    outcomes: list[Outcome]
    usages: tuple[Usage, ...]  # Without votes that were already stored.


class Jury:
    def __init__(self, bus: Bus, settings: Settings) -> None:
        self._bus = bus
        self._settings = settings
        self._panel = configured_panel(settings)
        self.names = tuple(self._panel)

    async def judge(self, case: Case, *, worker_model: str | None = None, everyone: bool = False) -> Decision:
        """One outcome for each criterion, in order. `everyone` waits for each juror's vote."""
        if checked := [criterion.id for criterion in case.criteria if criterion.check]:
            raise BadInput(f"a jury does not judge a criterion that has a check: {', '.join(checked)}")
        outcomes = {one.id: outcome for one in case.criteria if (outcome := self._undecidable(one.id, case))}
        sentences: dict[tuple[EvidenceItem, ...], dict[str, str]] = defaultdict(dict)
        for criterion in case.criteria:
            if criterion.id not in outcomes:
                sentences[case.evidence[criterion.id]][criterion.id] = criterion.text
        matters = [
            matter
            for exhibits, criteria in sentences.items()
            for matter in _matters(
                "judge", criteria, Evidence(exhibits=exhibits).within(self._settings.jury_evidence_chars)
            )
        ]
        decision = await self._sit(self._panel, matters, self._settings.jury_timeout, everyone)
        for outcome in decision.outcomes:
            notes = (*outcome.notes, *_own_work(outcome, worker_model))
            versions = case.versions.get(outcome.id, ())
            outcomes[outcome.id] = outcome.model_copy(update={"notes": notes, "objects": versions})
        return Decision([outcomes[criterion.id] for criterion in case.criteria], decision.usages)

    async def review_checks(
        self, criteria: Sequence[Criterion], planner_model: str | None
    ) -> tuple[dict[str, str], tuple[Usage, ...]]:
        """Doubts that a check proves its sentence, from one juror whose model is not the planner's."""
        sentences = {one.id: f"{one.text}\nCheck: {_explained(one.check)}" for one in criteria if one.check}
        doubts: dict[str, str] = {}
        usages: list[Usage] = []
        # A person is waiting for the proposal, so all the jurors that are tried share one deadline.
        deadline = time.monotonic() + self._settings.jury_late
        for juror, model in self._panel.items():
            left = deadline - time.monotonic()
            if not sentences or left <= 0 or same_model(model, planner_model):
                continue
            decision = await self._sit({juror: model}, _matters("review", sentences, Evidence()), left)
            usages += decision.usages
            for id, vote in ((outcome.id, vote) for outcome in decision.outcomes for vote in outcome.votes):
                if vote.vote in ("INVALID", "SILENT"):
                    doubts[id] = f"not reviewed: {juror}: {vote.reasons}"
                elif not same_model(vote.model, planner_model):
                    doubts[id] = "" if vote.vote == "PASS" else f"{juror}: {vote.reasons}"
                    del sentences[id]
        return {id: doubt for id, doubt in doubts.items() if doubt}, merged(usages)

    def _undecidable(self, id: str, case: Case) -> Outcome | None:
        if not self._panel:
            return Outcome(id=id, outcome="unknown", reason=NO_PANEL)
        if id in case.gaps or case.evidence.get(id):
            return case.gaps.get(id)
        return Outcome(id=id, outcome="unknown", reason="there is no evidence: name some under `evidence`")

    async def _sit(
        self, panel: Mapping[str, str], matters: Sequence[VoteRequest], timeout: float, everyone: bool = False
    ) -> Decision:
        from donegate.jury.voting_round import (
            Procedure,
            VotingRound,  # `configured_panel` is needed without a bus.
        )

        # Whatever the settings, a stand-in must have time to vote.
        procedure = Procedure(
            min(self._settings.jury_late, timeout / 2), timeout, self._settings.jury_ask_all
        )
        if everyone:
            procedure = replace(procedure, late=timeout, ask_all=True)
        held = await asyncio.gather(
            *(VotingRound(self._bus, panel, matter, procedure).hold() for matter in matters)
        )
        outcomes = [
            outcome.model_copy(update={"notes": _partial(matter.evidence)})
            for matter, (found, _) in zip(matters, held, strict=True)
            for outcome in found
        ]
        return Decision(outcomes, merged(usage for _, usages in held for usage in usages))


def _matters(task: Task, criteria: Mapping[str, str], evidence: Evidence) -> list[VoteRequest]:
    items = [(id, mask_text(text)) for id, text in criteria.items()]
    batches = batched(items, _CRITERIA_ON_A_BALLOT, strict=False)
    return [VoteRequest(task=task, criteria=dict(batch), evidence=evidence) for batch in batches]


def _explained(check: BaseModel) -> str:
    meaning = " ".join((type(check).__doc__ or "").split())
    return f"{check.model_dump_json(exclude_none=True)}\n{meaning}"


def _partial(evidence: Evidence) -> tuple[str, ...]:
    return (f"the jury was not shown all the evidence: {evidence.omitted}",) if evidence.omitted else ()


def _own_work(outcome: Outcome, worker_model: str | None) -> Iterable[str]:
    deciding = [vote for vote in outcome.votes if vote.vote in ("PASS", "KILL")]
    if deciding and all(same_model(vote.model, worker_model) for vote in deciding):
        yield f"judged only by the worker's own model, {worker_model}; DONEGATE_JURORS adds others"
