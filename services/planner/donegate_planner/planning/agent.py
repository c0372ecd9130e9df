"""Runs the planner's model. It reads the cluster, and then answers, asks a question, or drafts criteria."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import Field

from donegate.core.objects import Data
from donegate.criteria.criterion import BUILT_IN_IDS, Criterion
from donegate.errors import BadInput
from donegate.goal.scope import Scope
from donegate.goal.state import Goal
from donegate.goal.usage import merged
from donegate.goal.view.criteria import editable_criteria
from donegate.llm.limits import Limits
from donegate.llm.loop import Exit, run_tools
from donegate.llm.model import Model
from donegate.llm.prompts import load_prompts
from donegate.llm.tools import Stop, Tool
from donegate.llm.wire import Message
from donegate.manifests.supplied import archive_of
from donegate.rubrics.store import RubricStore
from donegate.tools.read import read_tools
from donegate.verify.compile import in_namespace, validate_criteria
from donegate_planner.context import PlannerContext
from donegate_planner.planning.request import PlanRequest

PROMPTS = load_prompts("donegate_planner.planning")
_WORKER_AGENT = "donegate-worker"
_CHANGING_ACTIONS = ("apply", "patch", "scale", "restart", "delete", "create_secret", "helm")
_SHOWN_CRITERIA = 150


class ChangedObject(Data):
    kind: str
    name: str
    namespace: str | None = None


class Draft(Data):
    objective: str = Field(min_length=1, max_length=300, description="One line")
    plan: str = Field(
        max_length=8000, description="A few lines: the diagnosis, if any, and the intended change"
    )
    criteria: list[Criterion] = Field(default_factory=list, max_length=200)
    remove: list[str] = Field([], description="When revising: ids of criteria to drop")
    changes: list[ChangedObject] = Field(
        [], max_length=200, description="Existing objects that the plan alters or deletes"
    )
    scope: Scope = Field(
        Scope(), description="Beyond creating and changing ordinary objects in the namespace"
    )
    apply_attached: bool = Field(True, description="False if attached manifests are only for reference")
    through_helm: bool = Field(False, description="True if the plan changes Helm's objects by running Helm")


class TextArguments(Data):
    text: str = Field(min_length=1, max_length=100_000)


@dataclass(frozen=True)
class PlannerAgent:
    context: PlannerContext
    model: Model
    goal: Goal
    request: PlanRequest
    # Criteria whose text the person wrote, and whose checks the model must write.
    needing_checks: Sequence[Criterion]

    async def run(self) -> Exit:
        """Runs the model until it has `proposed` a Draft, `answered`, `asked`, or reached a limit."""
        jury = PROMPTS["with_jury" if self.context.jury.names else "without_jury"]
        messages: list[Message] = [
            {"role": "system", "content": PROMPTS["system"].format(jury=jury)},
            {"role": "user", "content": "\n\n".join([*await self._rubrics(), *self._prompt()])},
        ]
        tools, limits = self._tools(), Limits.of(self.context.settings)
        first = await run_tools(self.model, messages, tools, limits)
        if first.name != "reply":
            return first
        # Taken as an answer, "I have fixed it" would end the task with nothing done.
        messages = [*first.messages, {"role": "user", "content": PROMPTS["use_a_tool"]}]
        second = await run_tools(self.model, messages, tools, limits, spent=first.spent)
        return replace(second, usages=merged([*first.usages, *second.usages]))

    def _tools(self) -> list[Tool]:
        order = self.request.order
        tools = read_tools(
            self.context.connection.reader,
            self.goal.opened.namespace,
            files=order.files | (order.chart.values if order.chart else {}),
            workspace=order.workspace,
            prometheus_url=self.context.settings.prometheus_url,
            helm=self.context.helm,
            charts={order.chart.name: archive_of(order.chart)} if order.chart else {},
        )
        if not self.goal.approved:
            answer = partial(_stop, "answered")
            tools.append(Tool("answer", "Answer a question. Nothing is changed.", TextArguments, answer))
        tools.append(
            Tool("ask", "Ask the person one specific question.", TextArguments, partial(_stop, "asked"))
        )
        return [*tools, Tool("propose", "Propose a goal.", Draft, self._propose)]

    async def _propose(self, draft: Draft) -> Stop:
        """Validates a draft. Its problems go back to the model, never to the person."""
        criteria = in_namespace(draft.criteria, self.goal.opened.namespace)
        found = [*await validate_criteria(criteria, self.context.connection.reader), *self._omissions(draft)]
        for changed in draft.changes:
            await self.context.connection.reader.kind(changed.kind)  # Raises for an unknown kind.
        if found:
            raise BadInput("\n".join(found))
        return Stop("proposed", draft.model_copy(update={"criteria": criteria}))

    def _omissions(self, draft: Draft) -> Iterator[str]:
        order, base = self.request.order, self.goal.latest
        existing = {one.id for one in editable_criteria(base)} if base else set()
        yield from (f"remove: there is no criterion {id}" for id in draft.remove if id not in existing)
        has_files = draft.apply_attached and (order.manifests or order.chart)
        own = [criterion for criterion in draft.criteria if criterion.id not in BUILT_IN_IDS]
        if not (own or has_files or existing - set(draft.remove)):
            yield "criteria: give at least one"
        if not self.context.jury.names:
            yield from (f"{one.id}: needs a check, as there is no jury" for one in own if not one.check)
        drafted = {criterion.id for criterion in draft.criteria}
        yield from (f"{one.id}: is missing" for one in self.needing_checks if one.id not in drafted)

    def _prompt(self) -> Iterator[str]:
        order, base = self.request.order, self.goal.latest
        yield f"Namespace: {self.goal.opened.namespace}"
        if base:
            own = editable_criteria(base)[:_SHOWN_CRITERIA]
            derived = set(base.derived)
            lines = [
                f"{one.id}: {one.text}" if one.id in derived else one.model_dump_json(exclude_none=True)
                for one in own
            ]
            scope = ", ".join(base.scope.flags())
            yield f"Asked so far: {base.instructions}" if base.instructions else ""
            yield PROMPTS["revising"].format(
                objective=base.objective, plan=base.plan, scope=scope, criteria="\n".join(lines)
            )
        if order.files:
            yield PROMPTS["attached"].format(names=", ".join(list(order.files)[:100]))
        if order.chart:
            values = ", ".join(order.chart.values) or "none"
            yield PROMPTS["chart"].format(name=order.chart.name, release=order.chart.release, values=values)
        if self.needing_checks:
            sentences = "\n".join(f"{one.id}: {one.text}" for one in self.needing_checks)
            yield PROMPTS["match_checks"].format(sentences=sentences)
        if self.request.task:
            yield f"Task: {self.request.task}"
        yield from self.request.messages

    async def _rubrics(self) -> list[str]:
        active = await RubricStore(self.context.bus).active(_WORKER_AGENT)
        lines = [
            f"{rubric.action}: {rubric.criteria[0].text}"
            for rubric in active
            if rubric.action in _CHANGING_ACTIONS and not rubric.provenance.invariants_only
        ]
        return [PROMPTS["rubrics"].format(rubrics="\n".join(lines))] if lines else []


async def _stop(name: str, arguments: TextArguments) -> Stop:
    return Stop(name, arguments.text)
