import pickle
from datetime import UTC, datetime, timedelta

from donegate.rubrics.mining.clustering import MAX_CLUSTERS
from donegate.rubrics.rows import BadRow
from tests.rubrics.calls import cluster_of, clustering_of, clusters_of, row, scales


def numbers(rows):
    return [int(one.arguments["name"].removeprefix("web-")) for one in rows]


def test_clusters_are_ranked_by_use_and_limited():
    rows = scales(6, "a") + scales(9, "b") + scales(4, "c") + scales(7, "b", agent="other")
    assert [(one.agent, one.action) for one in clusters_of(rows)] == [
        ("ops", "b"),
        ("other", "b"),
        ("ops", "a"),
    ]
    assert [one.calls for one in clusters_of(rows, max_clusters=1)] == [9]
    assert [one.calls for one in clusters_of(rows, min_samples=7)] == [9, 7]


def test_five_samples_are_spread_evenly_and_none_is_tried_on():
    cluster = cluster_of(scales(1000))
    assert all(
        abs(found - wanted) < 80
        for found, wanted in zip(numbers(cluster.samples), range(0, 1001, 250), strict=True)
    )
    assert len(cluster.held_back) == 5
    assert not set(numbers(cluster.held_back)) & set(numbers(cluster.samples))


def test_a_burst_does_not_supply_every_sample():
    start = datetime(2031, 1, 1, tzinfo=UTC)
    rows = scales(2000, time=start) + [
        row({"name": "a"}, time=start + timedelta(hours=n)) for n in range(1, 24)
    ]
    hours = [one.time.hour for one in cluster_of(rows).samples]
    assert len(set(hours)) == 5
    assert hours[0] == 0
    assert hours[-1] >= 20


def test_a_run_is_held_back_whole():
    cluster = cluster_of([row({"name": f"web-{n}"}, run=n // 3) for n in range(24)])
    assert {number // 3 for number in numbers(cluster.held_back)} == {3, 7}


def test_failures_are_shared_between_the_writer_and_the_trial():
    cluster = cluster_of(scales(8) + scales(4, success=False))
    assert (numbers(cluster.counter_examples), numbers(cluster.held_back_failures)) == ([0, 2], [1, 3])


def test_a_small_cluster_is_provisional_and_tried_on_damaged_copies():
    cluster = cluster_of(scales(5))
    assert cluster.provisional
    assert (len(cluster.samples), cluster.score.good, cluster.score.bad_killed) == (5, 0, 20)
    assert not cluster_of(scales(8)).provisional


def test_a_summary_is_masked_and_short():
    secret = {"kind": "Secret", "stringData": {"x": "s3cr3t-in-a-secret"}}
    arguments = {
        "password": "hunter2-hunter2",
        "object": secret,
        "blob": "x" * 100_000,
        "many": [*range(5000)],
    }
    rows = [row(arguments, response='{"api_key": "k3y-k3y-k3y", "said": "hunter2-hunter2"}')] * 9
    text = cluster_of(rows).model_dump_json()
    assert not [value for value in ("s3cr3t", "hunter2", "k3y") if value in text]
    assert "more characters not shown" in text
    assert len(text) < 30_000


def test_memory_does_not_grow_with_the_rows():
    def held(count):
        rows = (row({f"k{n}": n, "map": {f"id{n}": n}}, tool=f"t{n}") for n in range(count))
        return len(pickle.dumps(clustering_of(rows)))

    assert held(20_000) < 1.2 * held(2000)


def test_ids_in_action_names_do_not_crowd_out_real_work():
    census = clustering_of([*scales(5), *(row({}, f"job-{n}") for n in range(MAX_CLUSTERS + 5))]).census()
    assert census.clusters <= MAX_CLUSTERS
    assert (census.uses[0].action, census.uses[0].calls) == ("scale", 5)


def test_all_bad_rows_are_counted_and_the_first_are_listed():
    census = clustering_of(BadRow(line, "broken") for line in range(1, 101)).census()
    assert (census.bad_rows, len(census.problems), census.problems[0]) == (100, 20, "line 1: broken")
