"""Assembles the next revision: work order, diff, criteria and scope."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from donegate.core.masking import mask_file
from donegate.criteria.check_types import Expr, Selection
from donegate.criteria.criterion import Criterion, FileEvidence
from donegate.criteria.outcomes import Outcome, verdict
from donegate.errors import BadInput
from donegate.goal.events import GoalProposed
from donegate.goal.scope import Scope, needed_by
from donegate.goal.state import Goal
from donegate.goal.work_order import Preview, WorkOrder
from donegate.manifests.supplied import place_supplied
from donegate.verify.compile import problems
from donegate.verify.goal_context import context_of
from donegate_planner.context import PlannerContext
from donegate_planner.planning import criteria_review, derived, descriptions, side_effects
from donegate_planner.planning.agent import Draft
from donegate_planner.planning.criteria import revised, still_derived
from donegate_planner.planning.request import PlanRequest, file_of
from donegate_planner.planning.side_effects import SideEffects


@dataclass(frozen=True)
class RevisionBuilder:
    context: PlannerContext
    goal: Goal
    brief: PlanRequest
    draft: Draft | None

    async def proposal(self) -> GoalProposed:
        context, goal, brief, base = self.context, self.goal, self.brief, self.goal.latest
        entailed = await side_effects.of_draft(context.link.reader, self.draft, goal.opened.namespace)
        order = await self._work_order(entailed)
        stored_as = await context.private.save(
            goal.id, order.model_copy(update={"digest_key": secrets.token_hex(16)})
        )
        preview = await derived.preview_of(context, goal, order, stored_as)
        from_files = None
        if brief.inputs_changed or order != brief.order:
            from_files = await derived.criteria_of(context, goal, order, preview)
        criteria = await self._criteria(from_files, entailed)
        holds_now = await self._holds_now(criteria, preview)
        owned = [
            *entailed.owners,
            *((change.ref, change.owner) for change in preview.changes if change.owner),
        ]
        notes = [
            *brief.notes,
            *side_effects.ownership_notes(owned),
            *side_effects.loss_notes(preview.changes),
        ]
        if verdict((criterion.id for criterion in criteria), holds_now) == "pass":
            notes.append("Every criterion already holds.")
        supplied_scope = needed_by(preview.changes)
        if (agent_scope := self._agent_scope(supplied_scope, entailed)) is not None:
            criteria.append(derived.unharmed_criterion(agent_scope.namespaces))
        doubted, usage = await criteria_review.about(context, criteria, base, brief, self.draft)
        return GoalProposed(
            revision=goal.planning.revisions + 1,
            answers=goal.planning.requests_made,
            objective=descriptions.objective(goal, brief, self.draft, order),
            plan=descriptions.plan(goal, brief, self.draft),
            instructions=descriptions.instructions(goal, brief, order) if context.worker_model else "",
            criteria=tuple(criteria),
            derived=still_derived(criteria, base, from_files),
            scope=Scope.union([supplied_scope, agent_scope or Scope()]),
            agent_scope=agent_scope,
            changes=preview.changes,
            holds_now=tuple(holds_now),
            doubts=doubted,
            notes=tuple(notes),
            order=stored_as,
            exhibits=await self._exhibits(criteria, order),
            usage=usage,
        )

    async def _work_order(self, entailed: SideEffects) -> WorkOrder:
        order = self.brief.order
        if not self.draft:
            return order
        only_to_read = () if self.draft.apply_attached else self.brief.new_files
        manifests = [item for item in order.manifests if file_of(item) not in only_to_read]
        placed = await place_supplied(manifests, self.context.link.reader.kind, self.goal.opened)
        altered = {ref.key for ref in entailed.refs}
        # A file that corrects what is already applied says what the person wants, and is applied as it is.
        written = {ref.key for ref in self.goal.written}
        resent = {item.source for item in manifests if file_of(item) in self.brief.new_files}
        fixed = {item.source for item in placed if item.source in resent and item.ref.key in written}
        released = {
            item.source: item.ref for item in placed if item.ref.key in altered and item.source not in fixed
        }
        self.brief.notes += [f"The agent may alter {ref}, which you supplied." for ref in released.values()]
        adaptable = {"adaptable": True}
        manifests = [
            item.model_copy(update=adaptable) if item.source in released else item for item in manifests
        ]
        return order.model_copy(update={"manifests": tuple(manifests)})

    async def _criteria(
        self, from_files: Sequence[Criterion] | None, entailed: SideEffects
    ) -> list[Criterion]:
        criteria = revised(self.goal.latest, self.brief, self.draft, from_files, entailed.restarts)
        if not criteria:
            raise BadInput("there would be no criteria, so nothing could ever be verified")
        # A model's criteria were compiled while it could still correct them.
        if self.brief.criteria and (found := await problems(criteria, self.context.link.reader)):
            raise BadInput("\n".join(found))
        return criteria

    async def _holds_now(self, criteria: Sequence[Criterion], preview: Preview) -> list[Outcome]:
        # The preview has just seen that these objects are not there, so the cluster is not asked again.
        new = {(c.ref.kind, c.ref.namespace, c.ref.name) for c in preview.changes if c.verb == "create"}
        missing = {
            one.id: Outcome(id=one.id, outcome="fail", reason=f"{check.kind} {check.name} does not exist yet")
            for one in criteria
            if isinstance(check := one.check, Selection) and (check.kind, check.namespace, check.name) in new
        }
        checked = [criterion for criterion in criteria if criterion.check and criterion.id not in missing]
        goal_context = replace(context_of(self.goal), earlier=())
        if any(isinstance(criterion.check, Expr) for criterion in checked):
            # Until approval fixes a baseline, `before` is the object as it is.
            goal_context = replace(
                goal_context, baseline=await self.context.verifier.baseline(checked, goal_context.baseline)
            )
        return [*await self.context.verifier.once(checked, goal_context), *missing.values()]

    def _agent_scope(self, supplied: Scope, entailed: SideEffects) -> Scope | None:
        """The agent may work in the files' namespaces, but has none of the files' other powers."""
        if not self.context.worker_model:
            return None
        goal = self.goal
        own = () if supplied.namespaces and not self.draft else (goal.opened.namespace,)
        parts = [
            Scope(namespaces=(*supplied.namespaces, *own), override=bool(entailed.owners)),
            self.brief.allow,
        ]
        parts += [self.draft.scope] if self.draft else []
        # A rejected proposal's scope was never agreed, so a new draft does not inherit it.
        inherited = goal.approved if self.draft and self.brief.words else goal.latest
        return Scope.union([*parts, (inherited.agent_scope or Scope()) if inherited else goal.opened.allow])

    async def _exhibits(self, criteria: Sequence[Criterion], order: WorkOrder) -> str | None:
        """Graders cannot read the private store, so the files that jurors need are copied out, masked."""
        named = {item for one in criteria for item in one.evidence if isinstance(item, FileEvidence)}
        texts = order.workspace | order.files
        files = {
            path: mask_file(path, texts[path]) for path in texts if any(one.names(path) for one in named)
        }
        if not files:
            return None
        # The name is public, and `query.part` serves no name that has a label.
        return await self.context.goals.parts.put(self.goal.id, json.dumps(files).encode(), label="files-")
