import asyncio
import json
import threading
from itertools import count, pairwise

import pytest
from pydantic import BaseModel

from donegate.core.masking.known import remember
from donegate.errors import BadInput, Refused, Unavailable
from donegate.llm.limits import Limits, Spent
from donegate.llm.loop import run_tools
from donegate.llm.model import require_model
from donegate.llm.tools import Stop, Tool
from donegate.settings import Settings
from tests.support.model_server import Call, CutOff, Failure, call

every_format = pytest.mark.parametrize("model", ["openai/scripted", "anthropic/scripted", "gemini/scripted"])
TASK = [{"role": "system", "content": "You operate a cluster."}, {"role": "user", "content": "Fix web."}]


class Named(BaseModel):
    name: str


class Nothing(BaseModel):
    pass


class Harness:
    """Three tools over a dict, and a record of all that the loop reports."""

    def __init__(self):
        self.objects, self.ran, self.turns, self.calls = {"web": "broken"}, [], [], []

    async def get(self, arguments):
        self.ran.append(f"get {arguments.name}")
        if arguments.name not in self.objects:
            raise BadInput(f"no {arguments.name}")
        return self.objects[arguments.name]

    async def apply(self, arguments):
        self.ran.append(f"apply {arguments.name}")
        if arguments.name == "forbidden":
            raise Refused("outside the scope")
        if arguments.name == "outage":
            raise Unavailable("the cluster is down")
        self.objects[arguments.name] = "applied"
        return "applied"

    async def stage(self, _):
        self.ran.append("stage")
        return Stop("staged", 42)

    async def on_turn(self, messages, usages):
        self.turns.append((json.loads(json.dumps(messages)), usages))

    async def on_call(self, *report):
        self.calls.append(report[:4])

    async def run(self, messages=TASK, *, model="openai/scripted", spent=None, **options):
        settings = Settings(model=model, **options)
        tools = [
            Tool("get", "Read one.", Named, self.get, read_only=True),
            Tool("apply", "Write one.", Named, self.apply, read_only=False),
            Tool("stage", "Ask for grading.", Nothing, self.stage, read_only=False),
        ]
        hooks = {"on_turn": self.on_turn, "on_call": self.on_call, "spent": spent or Spent()}
        return await run_tools(
            require_model("worker", settings), messages, tools, Limits.of(settings), **hooks
        )


@pytest.fixture
def harness():
    return Harness()


def results(messages):
    """Also checks that each call has exactly one result, in order."""
    asked = [one["id"] for message in messages for one in message.get("tool_calls", ())]
    answers = [message for message in messages if message["role"] == "tool"]
    assert [message["tool_call_id"] for message in answers] == asked
    return [message["content"] for message in answers]


def endless_reads(harness, size=1):
    numbers = count()

    def reply(_):
        name = f"object-{next(numbers)}"
        harness.objects[name] = name + "x" * size
        return call("get", name=name)

    return reply


@every_format
async def test_a_run_stops_by_a_tool_and_is_continued_from_its_saved_transcript(model_server, harness, model):
    model_server.script(call("get", name="web"), [call("apply", name="web"), call("stage"), call("stage")])
    first = await harness.run(model=model)
    assert (first.name, first.value, first.spent.steps) == ("staged", 42, 2)
    assert harness.ran == ["get web", "apply web", "stage"]
    assert harness.calls[0] == ("get", {"name": "web"}, "broken", True)
    assert [usages[0].calls for _, usages in harness.turns] == [1, 1]
    assert model_server.requests[0].tools == ["get", "apply", "stage"]
    saved = harness.turns[-1][0]
    assert saved == first.messages
    assert results(saved)[-1].startswith("Not run")

    model_server.script("It is fixed.")
    second = await Harness().run(
        [*saved, {"role": "user", "content": "Well?"}], model=model, spent=first.spent
    )
    assert (second.name, second.value, second.spent.steps) == ("reply", "It is fixed.", 3)
    assert "broken" in model_server.requests[-1].text


@pytest.mark.parametrize("model", ["anthropic/scripted", "gemini/scripted"])
async def test_the_fallback_continues_another_providers_transcript(model_server, harness, model):
    model_server.script([Call("get", '{"name": '), Call("no such", "{}")], Failure(503), "Sorry.")
    done = await harness.run(fallback_model=model, model_retries=0)
    assert (done.name, model_server.requests[-1].format) == ("reply", model.split("/")[0])


async def test_consecutive_reads_run_together_and_writes_in_order(model_server, harness):
    both = asyncio.Barrier(2)

    async def get(arguments):
        await both.wait()
        return harness.objects["web"]

    harness.get = get
    reads = [call("get", name="a"), call("get", name="b")]
    model_server.script([*reads, call("apply", name="web"), *reads], "Done.")
    done = await harness.run(max_time=60)
    assert results(done.messages) == ["broken", "broken", "applied", "applied", "applied"]


@pytest.mark.parametrize("failing", [call("apply", name="forbidden"), call("apply"), call("aply", name="a")])
async def test_after_a_failed_write_only_reads_run(model_server, harness, failing):
    model_server.script([failing, call("apply", name="web"), call("get", name="web"), call("stage")], "Oh.")
    done = await harness.run()
    skipped = "Not run, because an earlier call failed."
    assert (done.name, results(done.messages)[1:]) == ("reply", [skipped, "broken", skipped])


async def test_a_tools_error_is_its_result_and_a_failed_read_holds_nothing_up(model_server, harness):
    model_server.script([call("get", name="db"), call("stage")])
    assert (await harness.run()).name == "staged"
    assert harness.calls[0] == ("get", {"name": "db"}, "Error: no db", False)


async def test_an_outage_propagates_after_the_turn_is_saved(model_server, harness):
    model_server.script([call("apply", name="web"), call("apply", name="outage"), call("stage")])
    with pytest.raises(Unavailable, match="cluster is down"):
        await harness.run()
    [(saved, usages)] = harness.turns
    assert [result.split()[0] for result in results(saved)] == ["applied", "Interrupted;", "Not"]
    assert usages[0].calls == 1


async def test_a_cancelled_run_saves_nothing(model_server, harness):
    entered = asyncio.Event()

    async def get(_):
        entered.set()
        await asyncio.Future()

    harness.get = get
    model_server.script(call("get", name="web"))
    task = asyncio.create_task(harness.run())
    await entered.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert harness.turns == []


@pytest.mark.parametrize(
    ("options", "name", "setting"),
    [
        ({"max_steps": 3}, "step_limit", "DONEGATE_MAX_STEPS"),
        ({"max_tokens": 500}, "token_limit", "DONEGATE_MAX_TOKENS"),
        ({"max_cost": 0.002, "model": "anthropic/claude-sonnet-5"}, "cost_limit", "DONEGATE_MAX_COST"),
    ],
)
async def test_each_limit_names_its_setting_and_holds_across_runs(
    model_server, harness, options, name, setting
):
    model_server.always(endless_reads(harness))
    done = await harness.run(**options)
    calls = len(model_server.requests)
    assert (done.name, done.spent.steps) == (name, calls)
    assert setting in done.detail
    assert (await harness.run(done.messages, spent=done.spent, **options)).name == name
    assert len(model_server.requests) == calls < 10


async def test_the_time_limit_cuts_a_model_short(model_server, harness):
    release = threading.Event()
    model_server.always(lambda _: release.wait() and "late")
    done = await harness.run(max_time=100, spent=Spent(seconds=99.8))
    release.set()
    assert (done.name, done.messages) == ("time_limit", TASK)
    assert "DONEGATE_MAX_TIME" in done.detail


async def test_the_time_limit_cuts_a_read_short_but_never_a_write(model_server, harness, monkeypatch):
    loop = asyncio.get_running_loop()

    async def slow(_):
        earlier = loop.time
        monkeypatch.setattr(loop, "time", lambda: earlier() + 101)
        await asyncio.sleep(0.01)
        return "finished"

    model_server.script([call("apply", name="web"), call("get", name="web")])
    harness.get = harness.apply = slow
    done = await harness.run(max_time=100)
    assert done.name == "time_limit"
    assert [result.split()[0] for result in results(done.messages)] == ["finished", "Interrupted;"]


async def test_repeating_calls_with_the_same_results_is_no_progress(model_server, harness):
    model_server.script(*[call("get", name="web"), call("apply", name="db")] * 10)
    done = await harness.run()
    assert (done.name, len(model_server.requests)) == ("no_progress", 5)
    assert "same result" in model_server.requests[3].last


async def test_repeating_a_call_whose_result_changes_is_progress(model_server, harness):
    def poll(request):
        harness.objects["web"] = f"{len(request.messages)} ready"
        return call("get", name="web")

    model_server.script(*[poll] * 6, "Ready.")
    assert (await harness.run()).name == "reply"


@pytest.mark.parametrize(
    ("bad", "correction"),
    [
        (call("kubectl"), "The tools are: get, apply, stage"),
        (call("get", nam="web"), "name: Field required"),
        (Call("get", "{not json"), "Invalid JSON"),
        (Call("get", "[1]"), "should be an object"),
        ("", "empty or cut off"),
        (CutOff("I have succ"), "empty or cut off"),
    ],
)
async def test_a_malformed_turn_gets_one_correction(model_server, harness, bad, correction):
    model_server.script(bad, call("get", name="web"), bad, bad)
    done = await harness.run()
    assert (done.name, len(model_server.requests), harness.ran) == ("malformed_calls", 4, ["get web"])
    assert correction in model_server.requests[1].last
    results(done.messages)


@pytest.mark.usefixtures("masking")
async def test_a_long_result_is_masked_and_then_trimmed_visibly(model_server, harness):
    remember("correct-horse-battery-staple")
    harness.objects["log"] = "first " + "x" * 480 + " correct-horse-battery-staple " + "y " * 500_000 + "last"
    model_server.script(call("get", name="log"), "Read.")
    [result] = results((await harness.run(max_result_chars=1000)).messages)
    assert result.startswith("first") and result.endswith("last") and len(result) < 1100
    assert "characters left out" in result
    assert "correct-horse" not in result


async def test_a_long_run_is_compacted_seldom_and_keeps_the_task(model_server, harness):
    model_server.always(endless_reads(harness, size=400))
    done = await harness.run(max_steps=60, context_tokens=2000)
    sent = [request.messages for request in model_server.requests]
    assert max(request.size for request in model_server.requests) < 12_000
    assert all(messages[:2] == TASK for messages in sent)
    assert all(results(messages)[-1].endswith("x" * 400) for messages in sent[1:])
    assert 2 <= sum(later[: len(earlier)] != earlier for earlier, later in pairwise(sent)) <= 10
    assert json.dumps(done.messages).count("Earlier steps were dropped") == 1


async def test_one_turn_cannot_overflow_the_context(model_server, harness):
    harness.objects["log"] = "x" * 10_000
    model_server.script([call("get", name="log")] * 30, "Read.")
    await harness.run(context_tokens=10_000)
    assert model_server.requests[-1].size < 40_000


async def test_a_smaller_context_than_configured_is_found_or_named(model_server, harness):
    full = Failure(400, "This model's maximum context length is 8192 tokens.")
    reads = endless_reads(harness, size=2000)
    model_server.always(lambda request: full if request.size > 8000 else reads(request))
    assert (await harness.run(max_steps=10)).name == "step_limit"
    assert (await harness.run([{"role": "user", "content": "x" * 9000}])).name == "context_full"


async def test_only_anthropic_gets_cache_marks_and_the_transcript_has_none(model_server, harness):
    model_server.script(*[call("get", name="web"), "Done."] * 2)
    done = await harness.run(model="anthropic/claude-sonnet-5")
    await harness.run()
    claude, other = model_server.requests[1].body, model_server.requests[3].body
    assert claude["system"][-1]["cache_control"] == {"type": "ephemeral"}
    assert claude["messages"][-1]["content"][-1]["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" not in json.dumps([other, done.messages])
