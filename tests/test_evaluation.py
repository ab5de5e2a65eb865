import json

import numpy as np
import pytest

import co_gym
from co_gym.evaluation import cache
from co_gym.evaluation.pairs import paired
from co_gym.evaluation.statistics import gap, half_width
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Answer
from co_gym.solvers.routing import held_karp

TRIANGLE = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 0 4\n"


def test_gaps_by_hand():
    assert gap(11, 10, maximize=False) == pytest.approx(0.1)
    assert gap(9, 10, maximize=True) == pytest.approx(0.1)
    assert gap(-11, -10, maximize=True) == pytest.approx(0.1)
    assert gap(2, 0, maximize=False) == 2


def test_the_interval_by_hand():
    assert half_width([1, 2, 3]) == pytest.approx(4.303 / 3**0.5, abs=1e-3)
    assert half_width([1]) is None


def test_a_record_by_hand():
    """Greedy gets 12 of 18 on the first instance, and the optimum 12 on the second."""
    items = {"weights": [6, 5, 5], "values": [12, 9, 9]}
    instances = [co_gym.make_instance("knapsack", **items, capacity=room) for room in (10, 6)]
    evaluation = co_gym.evaluate("greedy", instances=instances)
    (record,) = json.loads(evaluation.to_json())["results"]
    assert (record["mean"], record["reference_mean"], record["optimal_share"]) == (12, 15, 0.5)
    assert record["gap_percent"] == pytest.approx(100 / 6)
    assert record["reference_status"] == {"optimal": 2}
    assert "16.67%" in str(evaluation)


def test_an_unproved_reference_is_not_called_optimal():
    evaluation = co_gym.evaluate(["two-opt"], problem="tsp", size=600, instances=1)
    (record,) = evaluation.results
    assert (record["reference_status"], record["optimal_share"]) == ({"best-found": 1}, None)
    assert record["gap_percent"] > 0
    assert "optimal" not in str(evaluation)


def test_references_are_cached_by_content(monkeypatch):
    points = np.random.default_rng(0).random((8, 2))

    def reference(coordinates):
        instances = [co_gym.make_instance("tsp", coordinates=coordinates)]
        return co_gym.evaluate("random", instances=instances).results[0]["reference_mean"]

    first = reference(points)
    monkeypatch.setattr(held_karp, "held_karp", lambda *_: 1 / 0)
    assert reference(points.copy()) == first
    with pytest.raises(ZeroDivisionError):
        reference(2 * points)


def test_the_cache_returns_nothing_invalid_or_underfunded(tmp_path, monkeypatch):
    monkeypatch.setenv("CO_GYM_CACHE", str(tmp_path))
    (instance,) = TSP().test_instances(0, 1, 3)
    cache.remember(instance, Answer([0, 1, 2]), 1.0)
    assert cache.recall(instance, 1.0).solution == [0, 1, 2]
    assert cache.recall(instance, 2.0) is None
    cache.remember(instance, Answer([0, 1], proved=True), 1.0)
    assert cache.recall(instance, 1.0) is None
    next(tmp_path.iterdir()).write_text("not a database" * 99)
    assert co_gym.evaluate("random", instances=[instance]).results[0]["gap_percent"] == 0


@pytest.mark.parametrize(
    ("table", "status"),
    [
        ("file,value\nsets/a.tsp,9.6\nb.tsp,1\n", "best-known"),
        ("\ufeffOur records;;\r\n\r\nFile;Value;Status\r\nA.tsp;9,6;Optimal\r\n;;\r\n", "optimal"),
        ('value\tfile\n"9.6"\ta.tsp', "best-known"),
    ],
)
def test_known_values_as_spreadsheets_save_them(write, table, status):
    files, known = [write("a.tsp", TRIANGLE)], write("known.csv", table)
    (record,) = co_gym.evaluate("random", files=files, known=known).results
    assert (record["gap_percent"], record["reference_status"]) == (pytest.approx(25), {status: 1})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,value\nb.tsp,1", "no row gives a value for a.tsp"),
        ("file,value\na.tsp,1\na.tsp,2", "several rows"),
        ('file,value\na.tsp,"7,542"', "line 2: .*decimal or thousands"),
        ("file,value\na.tsp,9,6", "line 2: the row has 3 cells"),
        ("file,value,status\na.tsp,13,optimal", "13 is not its optimum"),
        ("name,length\na.tsp,1", "no header"),
    ],
)
def test_unclear_known_values_are_refused(write, table, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.evaluate("random", files=[write("a.tsp", TRIANGLE)], known=write("k.csv", table))


def test_a_small_shortfall_on_a_large_whole_value_is_not_optimal():
    items = {"weights": [2, 3], "values": [1_999_999_990, 2_000_000_000], "capacity": 3}
    instances = [co_gym.make_instance("knapsack", **items)]
    evaluation = co_gym.evaluate(["greedy", "exact"], instances=instances)
    assert [record["optimal_share"] for record in evaluation.results] == [0, 1]
    assert paired(evaluation.instances)[0]["second_better"] == 1
    assert (evaluation.settings["sizes"], evaluation.settings["instances"]) == ([2], 1)


def test_a_known_value_is_not_given_to_another_file_of_the_same_name(write, tmp_path):
    for folder, side in (("a", 1), ("b", 9)):
        (tmp_path / folder).mkdir()
        write(f"{folder}/g.csv", f"x,y\n0,0\n{side},0\n")
    known = write("known.csv", "file,value\na/g.csv,2\n")
    with pytest.raises(co_gym.InputError, match="is for another file"):
        co_gym.evaluate("exact", files=[tmp_path / "b/g.csv"], known=known)


@pytest.mark.parametrize("more", [{"problem": "cvrp"}, {"options": {"a": 1}}, {"files": ["a.tsp"]}])
def test_what_ones_own_instances_would_ignore_is_refused(more):
    with pytest.raises(co_gym.InputError, match="instances"):
        co_gym.evaluate(instances=[co_gym.make_instance("tsp", coordinates=[(0, 0)])], **more)
