"""Handles the queries and commands of the rubric library."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from donegate.bus.connection import Bus
from donegate.errors import BadInput, Refused
from donegate.rubrics.entry import LibraryEntry
from donegate.rubrics.messages import (
    EditRubric,
    Import,
    LoadedRubric,
    Pin,
    RubricDetails,
    RubricListing,
    RubricName,
    RubricPageQuery,
    RubricSummary,
    RubricVersion,
)
from donegate.rubrics.mining.summary import take_within
from donegate.rubrics.rubric import GeneratedRubric
from donegate.rubrics.store import RubricStore
from donegate_rubric_gen.generation.runs import RunStore
from donegate_rubric_gen.mining.audit import count_window

# An entry holds two rubrics, and must fit one message in base64.
_MAX_RUBRIC_BYTES = 250_000
_PAGE_BYTES = 500_000


@dataclass(frozen=True)
class Library:
    bus: Bus
    store: RubricStore
    runs: RunStore
    window: float

    async def load(self, request: RubricName) -> LoadedRubric:
        return LoadedRubric(rubric=await self.store.load(request.agent, request.action))

    async def list(self, request: RubricPageQuery) -> RubricListing:
        calls, total = await count_window(self.bus, self.window)
        if file := await self.runs.last_file(self.window):
            calls.update({(use.agent, use.action): use.calls for use in file.uses})
            total += file.rows
        entries = {(agent, action): LibraryEntry(agent=agent, action=action) for agent, action in calls}
        entries |= {(entry.agent, entry.action): entry for entry in await self.store.entries()}
        ranked = sorted(entries, key=lambda key: (-calls[key], key))[request.offset :]
        page = take_within((_listed(entries[key], calls[key]) for key in ranked), _PAGE_BYTES)
        covered = sum(calls[key] for key, entry in entries.items() if entry.active)
        return RubricListing(
            rubrics=page,
            calls=total,
            covered_calls=covered,
            coverage=covered / total if total else None,
            next_offset=request.offset + len(page) if len(page) < len(ranked) else None,
        )

    async def show(self, request: RubricVersion) -> RubricDetails:
        entry = await self.store.entry(request.agent, request.action)
        versions = await self.store.versions(request.agent, request.action)
        wanted = request.version or (entry.current and entry.current.version)
        rubric = next((rubric for rubric in versions if wanted in (None, rubric.version)), None)
        if rubric is None:
            raise _not_found(entry, request.version)
        history = take_within((version.provenance for version in versions), _PAGE_BYTES)
        return RubricDetails(rubric=rubric, pinned=entry.pinned, versions=history)

    async def promote(self, request: RubricVersion) -> RubricSummary:
        earlier = (await self.show(request)).rubric if request.version else None

        def promoted(entry: LibraryEntry) -> LibraryEntry:
            if rubric := earlier or entry.draft:
                return entry.promoted(rubric)
            raise Refused(f"{entry.name} has no draft: name the version to promote")

        return await self._change(request, promoted)

    async def edit(self, request: EditRubric) -> RubricSummary:
        base = (
            await self.show(
                RubricVersion(agent=request.agent, action=request.action, version=request.version)
            )
        ).rubric
        invariants = base.invariants if request.invariants is None else request.invariants
        new_text = request.text not in (None, base.text)
        if not new_text and invariants == base.invariants:
            raise Refused("the edit changes nothing")
        # A score is kept only for the part that did not change.
        provenance = base.with_provenance(
            origin="edited",
            by=request.by,
            created=datetime.now(UTC),
            objections=(),
            usage=(),
            jury_score=None if new_text else base.provenance.jury_score,
            invariant_score=base.provenance.invariant_score if invariants == base.invariants else None,
        ).provenance
        old_text = base.text if base.jury_criteria else None
        text = request.text if new_text else old_text
        rubric = _check_size(GeneratedRubric.of(text, invariants, provenance))
        return await self._change(request, lambda entry: entry.edited(request.version, rubric))

    async def pin(self, request: Pin) -> RubricSummary:
        return await self._change(request, lambda entry: entry.pinning(request.pinned))

    async def retire(self, request: RubricName) -> RubricSummary:
        return await self._change(request, LibraryEntry.retiring)

    async def import_(self, request: Import) -> RubricSummary:
        rubric = _check_size(request.rubric.with_provenance(origin="imported", by=request.by))
        _, after = await self.store.change(rubric.agent, rubric.action, lambda entry: entry.imported(rubric))
        return _listed(after)

    async def _change(
        self, named: RubricName, change: Callable[[LibraryEntry], LibraryEntry]
    ) -> RubricSummary:
        def if_it_exists(entry: LibraryEntry) -> LibraryEntry:
            if not entry.last_version:
                raise _not_found(entry, None)
            return change(entry)

        return _listed((await self.store.change(named.agent, named.action, if_it_exists))[1])


def _check_size(rubric: GeneratedRubric) -> GeneratedRubric:
    if not take_within([rubric], _MAX_RUBRIC_BYTES):
        raise BadInput(f"the rubric is larger than {_MAX_RUBRIC_BYTES:,} bytes")
    return rubric


def _not_found(entry: LibraryEntry, version: int | None) -> Refused:
    what = f"version {version} of the rubric" if version and entry.last_version else "rubric"
    return Refused(f"there is no {what} for {entry.name}", code="not_found")


def _listed(entry: LibraryEntry, calls: int = 0) -> RubricSummary:
    fields = {"agent": entry.agent, "action": entry.action, "calls": calls, "pinned": entry.pinned}
    if (rubric := entry.current) is None:
        return RubricSummary.model_validate(fields | {"status": "retired" if entry.retired else "none"})
    shared = rubric.provenance.model_dump(include=set(RubricSummary.model_fields))
    own = {"invariants": len(rubric.invariants), "draft_version": entry.draft and entry.draft.version}
    return RubricSummary.model_validate(shared | fields | own)
