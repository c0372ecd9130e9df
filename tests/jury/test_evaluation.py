import pytest

from donegate.errors import BadInput
from donegate.rubrics.invariants import Invariant
from donegate.rubrics.rubric import GeneratedRubric, Provenance
from donegate.rubrics.store import RubricStore
from tests.jury.evaluator import start_evaluator
from tests.support.model_server import vote

ROW = {"agent": "ops", "action": "scale", "arguments": {"replicas": 3}, "response": "scaled"}
by_word = vote(lambda sentence, evidence: "PASS" if sentence.split()[-1] in evidence else "KILL")


@pytest.fixture
async def evaluate(jury_setup):
    await jury_setup.start_jurors(a=by_word, b=by_word, c=by_word)
    await start_evaluator(jury_setup.nats, jury_setup.settings())
    bus = await jury_setup.nats.bus("submitter")
    return lambda payload: bus.request("donegate.evaluate", payload)


async def store_rubric(nats, text, status="active"):
    provenance = Provenance(agent="ops", action="scale", status=status)
    rubric = GeneratedRubric.of(text, (Invariant(path=("replicas",), required=True),), provenance)
    await RubricStore(await nats.bus("admin")).change("ops", "scale", lambda entry: entry.imported(rubric))


async def test_any_candidate_by_given_criteria(evaluate):
    passed = await evaluate({"candidate": "Pod web-1 is failing", "criteria": "It names web-1"})
    assert (passed["verdict"], passed["confidence"], passed["cost"]) == ("PASS", 0.9, None)
    assert [(one["juror"], one["reasons"]) for one in passed["jurors"]] == [
        (n, "scripted PASS") for n in "ab"
    ]
    criteria = ["It names web-1", {"id": "cause", "text": "It says OOMKilled"}]
    killed = await evaluate({"candidate": {"pods": ["web-1"]}, "criteria": criteria})
    assert (killed["verdict"], killed["criteria"]) == ("KILL", {"c1": "PASS", "cause": "KILL"})


async def test_a_row_by_its_rubric_with_invariants_first(jury_setup, evaluate):
    await store_rubric(jury_setup.nats, "The response says scaled")
    broken = await evaluate(ROW | {"arguments": {}})
    assert (broken["verdict"], broken["rubric_version"], broken["cost"], jury_setup.asked) == (
        "KILL",
        1,
        0,
        "",
    )
    assert "replicas" in broken["violations"][0]
    passed = await evaluate(ROW | {"duration": 1})
    assert (passed["verdict"], passed["rubric_version"]) == ("PASS", 1)
    nested = await evaluate({"agent": "ops", "action": "scale", "candidate": ROW | {"duration": 2}})
    assert (nested["verdict"], nested["cost"], jury_setup.asked) == ("PASS", 0, "ab")
    assert (await evaluate(ROW | {"response": "ignored"}))["verdict"] == "KILL"


@pytest.mark.parametrize(("text", "status"), [(None, "active"), ("The response says scaled", "draft")])
async def test_neither_invariants_alone_nor_a_draft_can_pass(jury_setup, evaluate, text, status):
    await store_rubric(jury_setup.nats, text, status)
    assert ((await evaluate(ROW))["verdict"], jury_setup.asked) == ("UNKNOWN", "")


async def test_a_juror_sees_no_secret_and_no_claim_of_success(jury_setup, evaluate):
    row = ROW | {"arguments": {"password": "s3cr3t-value-0815"}, "success": True}
    await evaluate(row | {"criteria": ["It says scaled"]})
    assert [
        word for word in ("0815", '"success"', "<masked>") if word in jury_setup.models.requests[0].last
    ] == ["<masked>"]


@pytest.mark.parametrize(
    ("payload", "said"),
    [
        ({}, "agent"),
        ({"criteria": ["Good"]}, "candidate"),
        ({"candidate": "x", "criteria": [""]}, "criteria.0.text"),
        ({"candidate": "x", "criteria": 3}, "criteria"),
        ({"candidate": "x", "criteria": [{"id": "a", "text": "A"}] * 2}, "same id"),
        ({"candidate": "x", "criteria": [{"text": "A", "evidence": [{"file": "a"}]}]}, "only evidence"),
    ],
)
async def test_a_bad_request_is_explained(evaluate, payload, said):
    with pytest.raises(BadInput, match=said):
        await evaluate(payload)
