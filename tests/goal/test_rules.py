from datetime import timedelta

import pytest

from donegate.errors import BadInput, Refused
from donegate.goal import commands as c
from donegate.goal import events as e
from donegate.goal import pending
from donegate.goal.scope import Scope
from tests.goal.story import SHOP, Story, change


@pytest.fixture
def proposed():
    story = Story()
    story.propose()
    return story


@pytest.fixture
def working(proposed):
    proposed.send(c.Approve, revision=1)
    proposed.baseline()
    proposed.claim()
    return proposed


def test_a_repeated_command_takes_effect_once(proposed):
    assert proposed.send(c.Approve, revision=1)
    assert proposed.send(c.Approve, revision=1) is None
    assert proposed.send(c.Amend, text="more", request_id="r")
    assert proposed.send(c.Amend, text="more", request_id="r") is None


def test_an_approval_through_git_is_not_swallowed_by_a_direct_one(proposed):
    proposed.send(c.Approve, revision=1)
    with pytest.raises(Refused, match="approver has already approved it to be written directly"):
        proposed.send(c.Approve, revision=1, via_git=True)


def test_a_dismissal_of_an_older_revision_is_refused(proposed):
    proposed.send(c.Reject, revision=1, feedback="no")
    proposed.propose()
    with pytest.raises(Refused, match="now proposes revision 2"):
        proposed.send(c.Dismiss, revision=1)
    assert proposed.send(c.Dismiss, revision=2)


def test_an_approval_names_its_revision(proposed):
    proposed.send(c.Reject, revision=1, feedback="no")
    proposed.propose()
    with pytest.raises(Refused, match="now proposes revision 2") as refusal:
        proposed.send(c.Approve, revision=1)
    assert refusal.value.code == "stale_revision"


def test_a_draft_that_missed_the_latest_request_is_dropped():
    story = Story()
    late = e.GoalProposed(revision=1, answers=1, objective="", criteria=(), scope=SHOP, order="o")
    story.send(c.Amend, text="also TLS")
    assert story.report(late) is None
    assert story.propose()


def test_no_work_starts_before_the_baseline(proposed):
    proposed.send(c.Approve, revision=1)
    assert proposed.claim() is None
    proposed.baseline()
    assert proposed.claim()


@pytest.mark.parametrize(
    "outside",
    [
        change(namespace="bank"),
        change(namespace=None),
        change("delete"),
        change(privileged=True),
        change(owner="Flux"),
    ],
)
def test_the_log_refuses_a_change_outside_the_scope(working, outside):
    assert working.write(change(), outside) is None
    assert working.write(change(), change("delete", disposable=True))


def test_a_model_has_none_of_the_powers_of_the_supplied_files():
    story = Story()
    story.propose(scope=Scope(namespaces=("shop",), privilege=True))
    story.send(c.Approve, revision=1)
    story.baseline()
    story.claim()
    assert story.write(change(privileged=True)) is None
    assert story.write(change(privileged=True), supplied=True)


def test_nothing_is_written_for_a_change_that_comes_through_git(proposed):
    proposed.send(c.Approve, revision=1, via_git=True)
    proposed.baseline()
    proposed.claim()
    assert proposed.write(supplied=True) is None
    assert proposed.stage()


def test_a_started_change_may_finish_after_a_pause_but_none_may_start(working):
    working.write()
    working.send(c.Pause)
    assert pending.for_worker(working.goal).name == "resolve"
    assert working.finish()
    assert working.write() is None


def test_staging_waits_for_every_started_change(working):
    working.write()
    assert working.stage() is None
    working.finish()
    assert working.stage()


def test_another_worker_takes_over_only_after_the_lease_and_fences_the_first(working):
    assert working.claim("two") is None
    working.now += timedelta(seconds=21)
    assert working.claim("two")
    assert working.write(worker="one") is None
    assert working.stage("one") is None


@pytest.mark.parametrize(
    "results", [{}, {"a": "pass"}, {"a": "pass", "b": "unknown"}, {"a": "pass", "x": "pass"}]
)
def test_silence_is_retried_and_then_blocks_and_costs_no_attempt(working, results):
    staged = working.stage()
    assert [working.grade(staged, **results).type for _ in range(3)] == ["VerdictDeferred"] * 2 + [
        "GoalBlocked"
    ]
    assert (working.goal.block.code, working.goal.work.failed_attempts) == ("unverifiable", 0)


def test_a_verdict_counts_once(working):
    staged = working.stage()
    assert working.grade(staged, a="pass", b="pass").type == "GoalComplete"
    assert working.grade(staged, a="pass", b="pass") is None


def test_a_verdict_on_the_old_revision_cannot_complete_the_new_one(working):
    staged = working.stage()
    working.send(c.Amend, text="also TLS")
    assert working.grade(staged, a="pass", b="pass") is None
    working.propose("a", "b")
    working.send(c.Approve, revision=2)
    assert working.grade(staged, a="pass", b="pass") is None


def test_dismissing_an_amendment_goes_back_to_the_approved_revision(working):
    staged = working.stage()
    working.send(c.Amend, text="also TLS")
    working.send(c.Dismiss)
    assert working.grade(staged, a="pass", b="pass").revision == 1


def test_dismissing_a_fresh_preview_does_not_revive_the_outdated_approval(working):
    working.report(e.PreviewOutdated(worker="one", revision=1, reason="it changed"))
    working.send(c.Dismiss)
    assert working.goal.status == "blocked"


def test_a_criterion_dropped_after_it_failed_is_waived(working):
    working.grade(working.stage(), a="pass", b="fail")
    working.send(c.Amend, text="never mind b")
    working.propose("a")
    working.send(c.Approve, revision=2)
    working.baseline()
    working.claim()
    assert [criterion.id for criterion in working.grade(working.stage(), a="pass").waived] == ["b"]


def test_a_block_reported_before_the_latest_command_is_dropped(working):
    late = e.GoalBlocked(code="limit", reason="steps", epoch=working.goal.epoch, worker="one")
    working.send(c.Pause)
    working.send(c.Resume)
    assert working.report(late) is None


def test_an_active_goal_cannot_be_undone(working):
    working.write()
    working.finish()
    with pytest.raises(Refused, match="pause it first"):
        working.send(c.Undo)


def test_a_scope_flag_that_is_mistyped_names_the_valid_ones():
    assert Scope.from_flags(["namespace=a,delete", "cluster-wide"]).flags() == [
        "namespace=a",
        "cluster-wide",
        "delete",
    ]
    with pytest.raises(BadInput, match="cluster-wide, delete"):
        Scope.from_flags(["everything"])


def test_another_command_with_the_same_id_is_no_repeat(proposed):
    proposed.send(c.Approve, revision=1, request_id="OPS-7")
    assert proposed.send(c.Pause, request_id="OPS-7")


def test_a_failed_undo_ends_although_an_amendment_is_blocked_too(working):
    working.write()
    working.finish()
    working.send(c.Amend, text="more")
    working.report(e.GoalBlocked(code="question", reason="Which?", epoch=working.goal.epoch))
    working.send(c.Undo)
    working.report(e.GoalBlocked(code="failed", reason="Forbidden", epoch=working.goal.epoch))
    assert pending.for_worker(working.goal) is None
    working.send(c.Clear)
    assert working.goal.blocker is None
