"""The next revision's criteria. Only what was asked to change does; the others keep their ids."""

from collections.abc import Sequence

from donegate.criteria.check_types import Absent, ObjectTarget, Restarted
from donegate.criteria.criterion import Criterion
from donegate.errors import BadInput
from donegate.goal.events import GoalProposed
from donegate_planner.planning.agent import Draft
from donegate_planner.planning.request import PlanRequest


def unproven(base: GoalProposed | None, brief: PlanRequest) -> list[Criterion]:
    """An edit's sentences that have no check of their own: new without one, or reworded over the old one."""
    if not (base and brief.is_edit and brief.criteria):
        return []
    earlier = {criterion.id: criterion for criterion in base.criteria}

    def is_unproven(criterion: Criterion) -> bool:
        if (old := earlier.get(criterion.id)) is None:
            return not (criterion.check or criterion.evidence)
        return criterion.check is not None and criterion.text != old.text and criterion.check == old.check

    return [
        criterion for criterion in brief.criteria if criterion.id != "unharmed" and is_unproven(criterion)
    ]


def revised(
    base: GoalProposed | None,
    brief: PlanRequest,
    draft: Draft | None,
    from_files: Sequence[Criterion] | None,
    restarts: Sequence[Criterion],
) -> list[Criterion]:
    """Without the criterion that nothing was harmed: that one is not for a person or a model to word."""
    given = [_kept_apart(criterion, base) for criterion in brief.criteria or ()]
    if len({criterion.id for criterion in given}) < len(given):
        raise BadInput("criteria: two have the same id")
    criteria = _by_id(given if brief.is_edit else base.criteria if base else ())
    if from_files is not None:
        # A restart that was due stays due, although the configuration is by now applied.
        going = {_target(one.check) for one in from_files if isinstance(one.check, Absent)}
        restarts_due = {id: one.check for id, one in criteria.items() if isinstance(one.check, Restarted)}
        due = {id for id, check in restarts_due.items() if _target(check) not in going}
        outdated = {*(base.derived if base else ()), *restarts_due} - due
        criteria = _by_id(from_files) | {id: one for id, one in criteria.items() if id not in outdated}
    if not brief.is_edit:
        criteria |= _by_id(given)
    if draft and brief.is_edit and not brief.words:
        # The sentence is the person's. The model only supplies its check.
        for one in draft.criteria:
            if one.id in {criterion.id for criterion in unproven(base, brief)}:
                criteria[one.id] = one.model_copy(update={"text": criteria[one.id].text})
    elif draft:
        criteria = {id: one for id, one in criteria.items() if id not in draft.remove} | _by_id(
            draft.criteria
        )
    criteria |= {one.id: one for one in restarts if one.id not in criteria}
    return [criterion for criterion in criteria.values() if criterion.id != "unharmed"]


def _target(check: ObjectTarget) -> tuple[str, str | None, str | None]:
    return check.kind, check.namespace, check.name


def _kept_apart(given: Criterion, base: GoalProposed | None) -> Criterion:
    """A person's own criterion of that name counts beside the built-in one."""
    is_own = given.id == "unharmed" and not (base and given in base.criteria)
    return given.model_copy(update={"id": "unharmed:own"}) if is_own else given


def still_derived(
    criteria: Sequence[Criterion], base: GoalProposed | None, from_files: Sequence[Criterion] | None
) -> tuple[str, ...]:
    """Reviewers are not shown a derived criterion's check, so one that anybody altered no longer counts."""
    if from_files is None:
        derived = set(base.derived if base else ())
        from_files = [one for one in base.criteria if one.id in derived] if base else ()
    originals = _by_id(from_files)
    return tuple(one.id for one in criteria if originals.get(one.id) == one)


def _by_id(criteria: Sequence[Criterion]) -> dict[str, Criterion]:
    return {criterion.id: criterion for criterion in criteria}
