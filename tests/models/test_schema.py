import json
from typing import Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

from donegate.criteria.criterion import Criterion
from donegate.llm.model import require_model
from donegate.llm.schema import schema_text
from donegate.llm.tools import Tool
from donegate.settings import Settings


class Port(BaseModel):
    number: int = 80


class Arguments(BaseModel):
    """Written for programmers."""

    title: str = Field(description="A field may be called title")
    namespace: str | None = None
    mode: Literal["fast", "safe"] = "safe"
    ports: list[Port] = []
    patch: dict


class Tree(BaseModel):
    children: list[Tree] = []


class Draft(BaseModel):
    criteria: list[Criterion]


def test_a_schema_says_only_what_a_model_needs():
    port = {"type": "object", "properties": {"number": {"type": "integer", "default": 80}}}
    assert json.loads(schema_text(Arguments)) == {
        "type": "object",
        "required": ["title", "patch"],
        "properties": {
            "title": {"type": "string", "description": "A field may be called title"},
            "namespace": {"type": "string"},
            "mode": {"type": "string", "enum": ["fast", "safe"], "default": "safe"},
            "ports": {"type": "array", "items": port},
            "patch": {"type": "object"},
        },
    }


def test_unions_and_recursion_keep_their_meaning():
    def drafted(**check):
        return {"criteria": [{"id": "a", "text": "Up", "check": {"kind": "Pod", "name": "a"} | check}]}

    drafts = jsonschema.Draft202012Validator(json.loads(schema_text(Draft)))
    assert drafts.is_valid(drafted(type="healthy"))
    assert not drafts.is_valid(drafted())
    assert not drafts.is_valid(drafted(type="expr"))
    trees = jsonschema.Draft202012Validator(json.loads(schema_text(Tree)))
    assert trees.is_valid({"children": [{"children": []}]})
    assert not trees.is_valid({"children": [{"children": 1}]})


@pytest.mark.parametrize("model", ["openai/scripted", "anthropic/scripted", "gemini/scripted"])
async def test_no_provider_is_sent_what_one_of_them_refuses(model_server, model):
    model_server.script("ok")
    tools = [Tool(one.__name__, "Does it.", one, None).definition for one in (Arguments, Draft)]
    await require_model("worker", Settings(model=model)).complete([{"role": "user", "content": "hi"}], tools)
    sent = json.dumps(model_server.requests[0].body["tools"])
    assert [word for word in ('"oneOf"', '"const"', '"discriminator"', '"null"') if word in sent] == []
    assert '"healthy"' in sent
    assert model != "gemini/scripted" or "$ref" not in sent
