"""Random commands and events, many of them outdated, checked by an independent reader of the log."""

import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest

from donegate.errors import DonegateError
from donegate.goal import commands as c
from donegate.goal import events as e
from donegate.goal import pending, reports
from donegate.goal.scope import PreviewedChange, Scope
from tests.goal.story import Story, change

SEEDS = range(600)
SCOPES = [Scope(namespaces=("shop",)), Scope(namespaces=("shop", "bank"), delete=True)]


def play(seed):
    """Returns the story, and who made each event."""
    dice, story, authors, stagings = random.Random(seed), Story(), {}, []

    def near(number):
        return number - (dice.random() < 0.15)

    def worker():
        holder = story.goal.work.claim.worker if story.goal.work.claim else "one"
        return holder if dice.random() < 0.85 else dice.choice(["one", "two"])

    def some_change():
        return change(
            dice.choice(["create", "update", "update", "delete"]), dice.choice(["shop", "shop", "bank"])
        )

    def revision():
        return near(story.goal.approved.revision) if story.goal.approved else 1

    def stage():
        stagings.append(
            e.CompletionStaged(
                worker=worker(), revision=revision(), attempt=near(story.goal.work.attempts + 1)
            )
        )
        return story.report(stagings[-1])

    def grade():
        results = {
            id: dice.choice(["pass"] * 8 + ["fail", "unknown"]) for id in "abc" if dice.random() < 0.95
        }
        return stagings and story.grade(dice.choice(stagings[-3:]), **results)

    def offer():
        changes = (PreviewedChange(**dict(some_change()), diff=""),)
        purpose = dice.choice(["chat", "undo"])
        return story.report(
            e.ChangesOffered(
                worker=worker(),
                offer=story.goal.offers.count + 1,
                purpose=purpose,
                changes=changes,
                record="r",
            )
        )

    def wait():
        story.now += timedelta(seconds=15)

    moves = {
        "person": [
            (6, lambda: story.send(c.Approve, revision=near(story.goal.planning.revisions))),
            (1, lambda: story.send(c.Amend, text="more")),
            (1, lambda: story.send(c.Reject, revision=story.goal.planning.revisions, feedback="no")),
            (1, lambda: story.send(c.Pause)),
            (3, lambda: story.send(c.Resume)),
            (2, lambda: story.send(c.Reply)),
            (0.1, lambda: story.send(c.Clear)),
            (0.3, lambda: story.send(c.Dismiss)),
            (3, lambda: story.send(c.Undo)),
            (
                6,
                lambda: story.send(
                    c.Confirm, offer=near(story.goal.offers.count), accept=dice.random() < 0.8
                ),
            ),
        ],
        "planner": [
            (
                6,
                lambda: story.propose(
                    *dice.sample("abc", 2), scope=SCOPES[1], agent_scope=dice.choice(SCOPES)
                ),
            )
        ],
        "worker": [
            (6, lambda: story.claim(worker())),
            (5, lambda: story.write(some_change(), worker=worker(), revision=revision())),
            (
                8,
                lambda: story.write(some_change(), worker=worker(), offer=near(story.goal.offers.count)),
            ),
            (6, lambda: story.finish(worker())),
            (4, stage),
            (5, offer),
            (
                1,
                lambda: story.report(
                    e.GoalBlocked(code="limit", reason="", epoch=story.goal.epoch, worker=worker())
                ),
            ),
            (1, lambda: story.report(dice.choice(story.events))),
            (1, wait),
        ],
        "grader": [
            (5, lambda: story.report(e.BaselineRecorded(revision=revision(), baseline={}))),
            (4, grade),
        ],
    }
    flat = [(who, weight, move) for who, own in moves.items() for weight, move in own]
    for who, _, move in dice.choices(flat, [weight for _, weight, _ in flat], k=320):
        with suppress(DonegateError):
            if event := move():
                authors[event.position] = who
    return story, authors


def last(events, *kinds):
    return next((event for event in reversed(events) if isinstance(event, kinds)), None)


def approved_before(events):
    approval = last(events, e.GoalApproved)
    return approval and next(
        one for one in events if one.type == "GoalProposed" and one.revision == approval.revision
    )


def is_stopped(events):
    return bool(last(events, e.GoalCleared)) or isinstance(
        last(events, e.GoalPaused, e.GoalResumed), e.GoalPaused
    )


def unearned(events):
    for at, event in enumerate(events):
        if isinstance(event, e.GoalComplete):
            before = events[:at]
            revision, staged = approved_before(before), last(before, e.CompletionStaged)
            passed = {one.id for one in event.criteria if one.outcome == "pass"}
            earned = (
                (event.revision, event.attempt) == (revision.revision, staged.attempt)
                and staged.revision == revision.revision
                and passed == {criterion.id for criterion in revision.criteria}
                and not last(before[staged.position :], e.DeficiencyReported, e.ChangeStarted, e.GoalComplete)
            )
            if not earned or is_stopped(before):
                yield event


def unapproved(events):
    for at, event in enumerate(events):
        if not isinstance(event, e.ChangeStarted):
            continue
        before, [made] = events[:at], event.changes
        if event.offer is None:
            revision = approved_before(before)
            scope = revision.agent_scope if revision else Scope()
            within = made.ref.namespace in scope.namespaces and (made.verb != "delete" or scope.delete)
            allowed = (
                within
                and not is_stopped(before)
                and last(before, e.BaselineRecorded).revision == event.revision
            )
        else:
            decided, shown = (
                last(before, e.OfferDecided, e.GoalPaused, e.GoalCleared),
                last(before, e.ChangesOffered),
            )
            confirmed = (
                isinstance(decided, e.OfferDecided) and decided.accepted and decided.offer == shown.offer
            )
            allowed = confirmed and (made.verb, made.ref) == (shown.changes[0].verb, shown.changes[0].ref)
        if not allowed or last(before, e.WorkClaimed).worker != event.worker:
            yield event


@pytest.mark.integration
def test_guarantees_hold_in_every_story():
    seen = Counter()
    for seed in SEEDS:
        story, authors = play(seed)
        assert not list(unearned(story.events)), seed
        assert not list(unapproved(story.events)), seed
        for event in story.events[1:]:
            who = authors[event.position]
            assert isinstance(event, e.UserEvent) == (who == "person"), seed
            assert event.type != "GoalComplete" or who == "grader", seed
            seen[event.type, getattr(event, "offer", None) is not None] += 1
        goal = story.goal
        assert (
            not goal.is_busy
            or pending.for_planner(goal)
            or pending.for_worker(goal)
            or pending.for_grader(goal)
        ), seed
    # The stories must reach what the guarantees are about.
    assert min(seen["GoalComplete", False], seen["ChangeStarted", False], seen["ChangeStarted", True]) > 30, (
        seen
    )


def test_the_reading_of_the_log_catches_a_broken_rule(monkeypatch):
    monkeypatch.setattr(
        reports, "_is_approved", lambda goal, event: goal.has_baseline and event.offer is None
    )
    assert any(list(unapproved(play(seed)[0].events)) for seed in SEEDS)
    monkeypatch.setattr("donegate.goal.verdicts.is_being_graded", lambda goal, *_: bool(goal.work.attempts))
    assert any(list(unearned(play(seed)[0].events)) for seed in SEEDS)
