"""Asks a model for a rubric's text."""

import json

from pydantic import BaseModel, Field

from donegate.goal.usage import Usage
from donegate.llm.model import Model
from donegate.llm.prompts import load_prompts
from donegate.rubrics.excerpts import masked
from donegate.rubrics.mining.summary import RowCluster
from donegate.rubrics.rows import AuditRow
from donegate_rubric_gen.generation.text_rules import text_problems

PROMPTS = load_prompts("donegate_rubric_gen.generation")


class RubricText(BaseModel):
    rubric: str = Field(description='80 to 150 words: "A PASS means ... KILL on ..."')


async def write(model: Model, cluster: RowCluster) -> tuple[str, tuple[Usage, ...]]:
    shown = {
        "agent": cluster.agent,
        "action": cluster.action,
        "successful_calls": [_call(row) for row in cluster.samples],
        "failed_calls": [_call(row) for row in cluster.counter_examples],
        "true_of_every_successful_call": [str(rule) for rule in cluster.invariants[:40]],
    }
    messages = [
        {"role": "system", "content": PROMPTS["system"]},
        {"role": "user", "content": json.dumps(shown, ensure_ascii=False)},
    ]
    reply, usages = await model.ask(messages, RubricText, lambda reply: text_problems(reply.rubric, cluster))
    return reply.rubric.strip(), usages


def _call(row: AuditRow) -> dict[str, object]:
    # Masked again, because any approver's program may have made the summary.
    return masked(row).model_dump(mode="json", include={"tool", "arguments", "response"})
