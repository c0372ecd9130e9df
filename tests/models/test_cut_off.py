"""A tool call that was cut off can have valid arguments, with the rest of them missing."""

import pytest
from pydantic import BaseModel

from donegate.llm.limits import Limits
from donegate.llm.loop import run_tools
from donegate.llm.model import require_model
from donegate.llm.tools import Tool
from donegate.settings import Settings
from tests.support.model_server import CutOff, call


class Upgrade(BaseModel):
    release: str
    values: dict = {}


async def run(model):
    ran = []

    async def upgrade(arguments):
        ran.append((arguments.release, arguments.values))
        return "upgraded"

    settings = Settings(model=model)
    tools = [Tool("upgrade", "Upgrade a release.", Upgrade, upgrade)]
    task = [{"role": "user", "content": "Upgrade both."}]
    return await run_tools(require_model("worker", settings), task, tools, Limits.of(settings)), ran


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "ollama_chat"])
async def test_no_call_of_a_cut_off_reply_is_run(model_server, provider):
    cut_off = CutOff([call("upgrade", release="db", values={"size": 1}), call("upgrade", release="web")])
    model_server.script(cut_off, call("upgrade", release="web", values={"replicas": 3}), "Done.")
    ended, ran = await run(f"{provider}/scripted")
    assert (ended.name, ran) == ("reply", [("web", {"replicas": 3})])
    assert "cut off" in model_server.requests[1].last


async def test_a_second_cut_off_reply_ends_the_run_and_names_the_setting(model_server):
    model_server.always(CutOff(call("upgrade", release="web")))
    ended, ran = await run("anthropic/scripted")
    assert (ended.name, ran) == ("malformed_calls", [])
    assert "DONEGATE_MAX_OUTPUT_TOKENS" in ended.detail
