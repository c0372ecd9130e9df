import asyncio
import json

import pytest

from donegate.core.masking import remember
from donegate.criteria.check_types import Healthy
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome, Vote
from donegate.errors import BadInput, Refused
from donegate.jury.ballot import StoredVote, VoteRequest, vote_subject
from donegate.jury.case import Case, Evidence
from donegate.jury.panel import Jury
from donegate.settings import Settings
from tests.jury.cases import RUNBOOK, case, until, votes
from tests.support.model_server import Failure, vote

PASS, KILL, CANNOT_TELL = vote("PASS"), vote("KILL"), vote("CANNOT_TELL")
CHECKED = Criterion(id="up", text="Redis is persistent", check=Healthy(kind="StatefulSet", name="redis"))


@pytest.mark.parametrize(
    ("a", "b", "c", "result", "asked"),
    [
        (PASS, PASS, KILL, "pass", "ab"),
        (KILL, KILL, PASS, "fail", "ab"),
        (PASS, KILL, KILL, "fail", "abc"),
        (PASS, KILL, CANNOT_TELL, "unknown", "abc"),
        (CANNOT_TELL, CANNOT_TELL, PASS, "unknown", "ab"),
        (PASS, Failure(503), PASS, "pass", "abc"),
        (PASS, Failure(401), Failure(429), "unknown", "abc"),
        (vote("PASS", quotes=["invented"]), PASS, KILL, "unknown", "aabc"),
    ],
)
async def test_the_third_juror_is_asked_only_when_it_could_decide(court, a, b, c, result, asked):
    await court.seat(a=a, b=b, c=c)
    [outcome], _ = await (await court.jury()).judge(case())
    assert (outcome.outcome, court.asked) == (result, asked)


async def test_dissent_usage_and_latency_are_reported(court):
    await court.seat(a=PASS, b=PASS, c=KILL)
    [outcome], usages = await (await court.jury(jury_ask_all=True)).judge(case())
    assert (outcome.outcome, votes(outcome)) == ("pass", {"a": "PASS", "b": "PASS", "c": "KILL"})
    assert all(one.seconds > 0 and one.reasons for one in outcome.votes)
    assert sorted((usage.role, usage.calls) for usage in usages) == [(f"juror:{name}", 1) for name in "abc"]


async def test_criteria_share_one_call_and_only_the_disputed_one_goes_further(court):
    await court.seat(a=PASS, b=vote(lambda sentence, _: "KILL" if sentence == "Two" else "PASS"), c=KILL)
    outcomes, usages = await (await court.jury()).judge(case(one="One", two="Two", three="Three"))
    assert [(one.id, one.outcome) for one in outcomes] == [
        ("one", "pass"),
        ("two", "fail"),
        ("three", "pass"),
    ]
    assert sum(usage.calls for usage in usages) == 3
    assert '{"two":"Two"}' in court.models.asked("c")[0].text


async def test_a_late_juror_is_stood_in_for(court):
    await court.seat(a=PASS, b=court.held(KILL), c=PASS)
    [outcome], _ = await (await court.jury(jury_late=0.2)).judge(case())
    assert (outcome.outcome, votes(outcome)) == ("pass", {"a": "PASS", "b": "SILENT", "c": "PASS"})


async def test_only_what_changed_is_judged_or_paid_again(court):
    await court.seat(a=PASS, b=PASS)
    first = await (await court.jury()).judge(case(one="One", two="Two"))
    again = await (await court.jury()).judge(case(one="One", two="Two"))
    assert (again.outcomes, again.usages, court.asked) == (first.outcomes, (), "ab")
    await (await court.jury()).judge(case(one="One", two="Amended"))
    assert '{"two":"Amended"}' in court.models.requests[-1].text
    await (await court.jury()).judge(case("Other evidence", one="One"))
    assert court.asked == "aaabbb"


async def test_a_spoilt_vote_is_asked_for_again_but_a_kill_stands(court):
    court.models.script("nonsense", "nonsense", model="a")
    court.models.script(KILL, model="b")
    court.models.script(Failure(503), model="c")
    await court.seat(a=PASS, b=PASS, c=PASS)
    jury = await court.jury()
    [first], _ = await jury.judge(case())
    [second], _ = await jury.judge(case())
    assert votes(first) == {"a": "INVALID", "b": "KILL", "c": "SILENT"}
    assert votes(second) == {"a": "PASS", "b": "KILL", "c": "PASS"}


async def test_a_crashed_graders_successor_gets_the_votes_already_asked_for(court):
    await court.seat(a=court.held(PASS), b=court.held(PASS))
    crashed = asyncio.create_task((await court.jury()).judge(case()))
    await until(lambda: court.asked == "ab")
    crashed.cancel()
    admin = await court.nats.bus("admin")
    repeated = await admin.nc.subscribe("donegate.ballot.*")
    await admin.nc.flush()
    successor = asyncio.create_task((await court.jury()).judge(case()))
    await until(lambda: repeated.pending_msgs == 2)
    court.released.set()
    [outcome], usages = await successor
    assert (outcome.outcome, len(usages), court.asked) == ("pass", 2, "ab")


async def test_replicas_of_a_juror_share_its_ballots(court):
    await court.seat(a=PASS)
    await court.seat(a=PASS)
    jury = await court.jury(jurors="a")
    decisions = await asyncio.gather(*(jury.judge(case(f"Runbook {number}")) for number in range(20)))
    assert ({outcomes[0].outcome for outcomes, _ in decisions}, court.asked) == ({"pass"}, "a" * 20)


async def test_a_juror_can_neither_vote_as_another_nor_append_to_a_goal(court):
    matter = VoteRequest(
        task="judge", criteria={"x": "X"}, evidence=Evidence(exhibits=case(x="X").evidence["x"])
    )
    claim = (
        StoredVote(vote=Vote(juror="b", model="m", vote="PASS", reasons="mine")).model_dump_json().encode()
    )
    bus = await court.nats.bus("juror-a")
    await bus.store(vote_subject("a", matter.ballot_ids("a", "")["x"]), claim)
    for subject in (vote_subject("b", matter.ballot_ids("b", "")["x"]), "donegate.append.g.GoalComplete"):
        with pytest.raises(Refused):
            await bus.store(subject, claim)
    [outcome], _ = await (await court.jury(jurors="a,b", jury_timeout=0.3)).judge(case(x="X"))
    assert (outcome.outcome, votes(outcome)) == ("unknown", {"a": "PASS", "b": "SILENT"})


async def test_a_verdict_says_when_the_worker_judged_itself(court):
    await court.seat(a=PASS, b=PASS)
    [alone], _ = await (await court.jury(jurors="a")).judge(case(), worker_model="openai/a")
    [joined], _ = await (await court.jury()).judge(case(), worker_model="openai/a")
    assert ("worker's own model" in alone.notes[0], joined.notes) == (True, ())


async def test_evidence_that_does_not_fit_is_owned_up_to_and_cannot_kill_by_absence(court):
    await court.seat(a=vote("KILL", rests_on_absence=True))
    [outcome], _ = await (await court.jury(jurors="a")).judge(case("filler " * 500_000 + RUNBOOK))
    assert (outcome.outcome, votes(outcome)) == ("unknown", {"a": "CANNOT_TELL"})
    assert "1 of 1 cut short" in outcome.notes[0]
    assert "did not fit" in court.models.requests[0].text


async def test_a_juror_with_a_small_context_is_shown_less_and_says_so(court):
    full = Failure(400, "This model's maximum context length is 4096 tokens.")
    await court.seat(a=lambda request: full if request.size > 16_000 else PASS(request))
    [outcome], _ = await (await court.jury(jurors="a")).judge(case(RUNBOOK + " filler" * 8000))
    assert outcome.outcome == "pass"
    assert "did not fit" in court.models.requests[-1].text
    assert "1 of 1 cut short" in outcome.reason


@pytest.mark.usefixtures("masking")
async def test_a_secret_in_a_sentence_does_not_reach_the_bus(court):
    remember("hunter2-hunter2-hunter2")
    admin = await court.nats.bus("admin")
    ballots = await admin.nc.subscribe("donegate.ballot.a")
    await admin.nc.flush()
    await court.seat(a=PASS)
    await (await court.jury(jurors="a")).judge(case(x="It logs in with hunter2-hunter2-hunter2"))
    assert json.loads((await ballots.next_msg(60)).data)["matter"]["criteria"] == {
        "x": "It logs in with <masked>"
    }


async def test_without_a_panel_or_evidence_nothing_passes_and_nobody_is_asked():
    [unjudged], _ = await Jury(None, Settings()).judge(case())
    assert unjudged.outcome == "unknown" and "DONEGATE_JURORS" in unjudged.reason
    jury, missing = Jury(None, Settings(jurors="a")), Outcome(id="restore", outcome="fail", reason="missing")
    assert (await jury.judge(case().model_copy(update={"gaps": {"restore": missing}}))).outcomes == [missing]
    assert (await jury.judge(Case.of(case().criteria, []))).outcomes[0].outcome == "unknown"
    with pytest.raises(BadInput, match="has a check"):
        await jury.judge(Case.of([CHECKED], []))


@pytest.mark.parametrize(("jurors", "asked"), [("a=openai/a,b=anthropic/b,c=gemini/c", "b"), ("a,b,c", "ab")])
async def test_checks_are_reviewed_by_another_model_than_the_planners(court, jurors, asked):
    await court.seat(a=PASS, b=vote(lambda sentence, _: "KILL" if "persistent" in sentence else "PASS"))
    criteria = [CHECKED, CHECKED.model_copy(update={"id": "fine", "text": "Redis is up"}), *case().criteria]
    doubts, usages = await (await court.jury("planner", jurors=jurors)).review_checks(criteria, "openai/a")
    assert (doubts, court.asked, len(usages)) == ({"up": "b: scripted KILL"}, asked, len(asked))
    assert "StatefulSet" in court.models.asked("b")[0].text


async def test_a_review_that_fails_says_so_and_none_is_made_by_the_planners_own_model(court):
    await court.seat(a=Failure(503))
    jury = await court.jury("planner", jurors="a=openai/a")
    assert await jury.review_checks([CHECKED], "openai/a") == ({}, ())
    doubts, _ = await jury.review_checks([CHECKED], "gemini/planner")
    assert doubts["up"].startswith("not reviewed")


async def test_a_panel_that_is_down_holds_a_review_up_only_once(court):
    doubts, _ = await (await court.jury("planner", jury_late=0.2)).review_checks([CHECKED], "gemini/planner")
    ballots = await (await court.nats.bus("admin")).call("STREAM.INFO.BALLOTS")
    assert (doubts["up"].startswith("not reviewed"), ballots["state"]["messages"]) == (True, 1)
