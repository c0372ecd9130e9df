"""What the library holds for one (agent, action), and every way in which that may change. No I/O."""

from typing import Any, Self

from donegate.core.objects import Data
from donegate.errors import Refused
from donegate.rubrics.rubric import GeneratedRubric, Status


class LibraryEntry(Data):
    agent: str
    action: str
    active: GeneratedRubric | None = None
    draft: GeneratedRubric | None = None
    pinned: bool = False
    retired: bool = False
    last_version: int = 0

    @property
    def name(self) -> str:
        return f"{self.agent} {self.action}"

    @property
    def current(self) -> GeneratedRubric | None:
        return self.active or self.draft

    @property
    def closed_to_generation(self) -> str | None:
        """Why generation must leave it alone."""
        if self.pinned or self.retired:
            return "pinned" if self.pinned else "retired"
        return "a person's draft is waiting" if _by_a_person(self.draft) else None

    def status_of(self, version: int) -> Status:
        if self.active and self.active.version == version:
            return "active"
        if self.draft and self.draft.version == version:
            return "draft"
        return "retired" if self.retired else "superseded"

    def generated(
        self, passed: GeneratedRubric | None, failed: GeneratedRubric | None, *, stale: bool
    ) -> Self:
        """`passed` stood its trial and `failed` did not. `stale`: the active rubric kills good work."""
        if self.closed_to_generation:
            return self
        if _by_a_person(self.active):
            best = passed if passed and (passed.jury_criteria or not failed) else failed
            return self._adding(best, "draft") if best else self
        entry = self._changed(active=None) if stale else self
        # Bare invariants do not displace a text that still fits.
        if passed and (passed.jury_criteria or not (entry.active and entry.active.jury_criteria)):
            entry = entry._adding(passed, "active")._changed(draft=None)
        return entry._adding(failed, "draft") if failed else entry

    def promoted(self, rubric: GeneratedRubric) -> Self:
        self._refuse_if_pinned()
        draft = None if self.status_of(rubric.version) == "draft" else self.draft
        return self._changed(active=rubric.noting(status="active"), draft=draft, retired=False)

    def edited(self, base: int, rubric: GeneratedRubric) -> Self:
        """An edit of the active version is active at once, and an edit of the draft is a draft."""
        status = self.status_of(base)
        if status not in ("active", "draft"):
            raise Refused(f"version {base} of {self.name} is {status}: edit the current one", code="stale")
        return self._adding(rubric, status)

    def imported(self, rubric: GeneratedRubric) -> Self:
        """Only what was active where it came from is active here."""
        self._refuse_if_pinned()
        status: Status = "active" if rubric.provenance.status == "active" else "draft"
        return self._adding(rubric, status)._changed(retired=False)

    def pinning(self, pinned: bool) -> Self:
        if pinned and not self.active:
            raise Refused(f"{self.name} has no active version to pin")
        return self._changed(pinned=pinned)

    def retiring(self) -> Self:
        return self._changed(active=None, draft=None, pinned=False, retired=True)

    def _adding(self, rubric: GeneratedRubric, status: Status) -> Self:
        present = self.active if status == "active" else self.draft
        if present and _substance(present) == _substance(rubric):
            return self
        version = self.last_version + 1
        return self._changed(**{status: rubric.noting(version=version, status=status)}, last_version=version)

    def _changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def _refuse_if_pinned(self) -> None:
        if self.pinned:
            raise Refused(f"{self.name} is pinned: unpin it first", code="pinned")


def _by_a_person(rubric: GeneratedRubric | None) -> bool:
    return rubric is not None and rubric.provenance.origin != "generated"


def _substance(rubric: GeneratedRubric) -> object:
    rules = [rule.model_copy(update={"support": 0}) for rule in rubric.invariants]
    provenance = rubric.provenance
    return (
        (rubric.objective, rubric.text, rules),
        (provenance.provisional, provenance.objections, provenance.response_fields, _by_a_person(rubric)),
    )
