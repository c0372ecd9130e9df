import pytest

from donegate.rubrics.entry import LibraryEntry
from donegate.rubrics.rubric import GeneratedRubric, Provenance
from donegate_rubric_gen.mining.drift import reason_to_generate
from tests.rubrics.calls import TEXT, cluster_of, row, scales


def reason(before, after):
    old = cluster_of(before)
    provenance = Provenance(
        agent="ops", action="scale", provisional=old.provisional, response_fields=old.response_fields
    )
    entry = LibraryEntry(
        agent="ops", action="scale", active=GeneratedRubric.of(TEXT, old.invariants, provenance)
    )
    return reason_to_generate(entry, cluster_of(after), has_model=True, has_jury=True)


@pytest.mark.parametrize(
    "after", [scales(5), scales(900), [*scales(60), row({"name": "a", "replicas": 1, "x": 1})]]
)
def test_more_or_fewer_calls_or_a_rare_option_are_no_drift(after):
    assert reason(scales(60), after) is None


@pytest.mark.parametrize(
    ("after", "why"),
    [
        ([*scales(500), row({"name": "a"})], "arguments.replicas"),
        ([row({"name": "a"})] * 5, "arguments.replicas"),
        ([*scales(9), row({"name": "a", "replicas": "2"})], "arguments.replicas"),
        ([*scales(9), row({"name": "", "replicas": 2})], "non-empty"),
        ([row({"name": "a", "replicas": 1, "zone": "b"})] * 9, "zone is now always given"),
    ],
)
def test_drift(after, why):
    assert why in reason(scales(60), after)


def test_drift_of_one_tool_on_a_day_without_the_others():
    before = scales(9, tool="scale") + [row({"path": "/"}, tool="read")] * 9
    assert reason(before, scales(9, tool="scale")) is None
    assert "(tool scale)" in reason(before, [row({"name": "a"})] * 9)


def test_drift_of_responses():
    assert "no longer have ok" in reason(scales(9, response={"ok": 1}), scales(9, response={"done": 1}))


def test_a_provisional_rubric_is_written_again_once_calls_can_be_held_back():
    assert reason(scales(5), scales(6)) is None
    assert reason(scales(5), scales(20))


def test_a_draft_that_fits_does_not_hide_a_stale_active_rubric():
    provenance = Provenance(agent="ops", action="scale")
    active, draft = [
        GeneratedRubric.of(TEXT, cluster_of(scales(count)).invariants, provenance) for count in (60, 9)
    ]
    entry = LibraryEntry(agent="ops", action="scale", active=active, draft=draft)
    cluster = cluster_of([row({"name": "", "replicas": 1})] * 9)
    assert "non-empty" in reason_to_generate(entry, cluster, has_model=False, has_jury=False)
