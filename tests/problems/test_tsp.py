import gymnasium as gym
import numpy as np
import pytest
from installed import installed_solvers

import co_gym
from co_gym.catalog import CATALOG, make_problem
from co_gym.conformance import check_exhaustively, check_problem
from co_gym.problems.routing.tsp import TSP

RECTANGLE = [(0, 0), (4, 0), (4, 3), (0, 3)]


def test_a_rectangle_by_hand():
    env = gym.make("co_gym/TSP-v0", instance=co_gym.make_instance("tsp", coordinates=RECTANGLE))
    observation, _ = env.reset()
    assert observation["nodes"].tolist() == [[0, 0], [1, 0], [1, 0.75], [0, 0.75]]
    assert observation["focus"].tolist() == [-1, -1]
    steps = [env.step(city) for city in (1, 3, 2, 0)]
    assert [step[1] for step in steps] == [0, -5, -4, -5 - 4]  # the last includes the way home
    assert steps[2][0]["focus"].tolist() == [1, 2]
    assert steps[2][0]["action_mask"].tolist() == [True, False, False, False]
    assert steps[3][4]["objective"] == 18


def test_asymmetric_costs_are_read_from_row_to_column():
    instance = co_gym.make_instance("atsp", costs=[[np.inf, 1, 20], [10, 0, 2], [3, 30, 9999]])
    assert instance.score([0, 1, 2]) == 6
    assert instance.score([0, 2, 1]) == 60
    assert check_exhaustively(instance) == 6


def test_a_short_tour_is_rejected():
    with pytest.raises(co_gym.InputError, match="visits 3 of 4"):
        co_gym.make_instance("tsp", coordinates=RECTANGLE).score([0, 1, 2])


def test_answers_use_the_users_labels():
    instance = co_gym.make_instance("tsp", coordinates=RECTANGLE, labels=["a", "b", (1, 2), "d"])
    result = co_gym.solve(instance, "nearest-neighbour")
    assert result.solution == ["a", "d", (1, 2), "b"]
    assert result.actions == [0, 3, 2, 1]
    assert instance.score(result.solution) == 14


@pytest.mark.parametrize(
    ("metric", "other", "distance"),
    [
        ("rounded", (2.5, 0), 3),  # half goes up, not to even
        ("ceiling", (3, 0.1), 4),
        ("att", (30, 10), 10),  # sqrt(1000 / 10) exactly
        ("att", (30, 11), 11),
        ("geo", (0, 0.30), 56),  # 30 minutes of arc are 55.7 km; TSPLIB adds 1 and truncates
        ("great-circle", (0, 90), np.pi / 2 * 6371.0088),
    ],
)
def test_distances_by_hand(metric, other, distance):
    instance = co_gym.make_instance("tsp", coordinates=[(0, 0), other], metric=metric)
    assert instance.score([0, 1]) == pytest.approx(2 * distance, rel=1e-12)


@pytest.mark.parametrize(("size", "total"), [(20, 199797.4829), (50, 499879.8425)])
def test_seed_1234_is_kools_test_set(size, total):
    points = np.array([one.data.geometry for one in TSP().test_instances(1234, 10_000, size)])
    assert points[0, 0] == pytest.approx([0.19151945, 0.62210877])
    assert points.sum() == pytest.approx(total, abs=1e-4)


@pytest.mark.parametrize("name", ["tsp", "cvrp"])
def test_mixed_instances_keep_the_rules_and_differ_in_shape(name):
    check_problem(name, sizes=[1, 4], distribution="mixed")
    points = (
        make_problem(name, {"distribution": "mixed"})
        .draw(np.random.default_rng(0), 40, 60)
        .geometry
    )
    apart = np.linalg.norm(points[:, :, None] - points[:, None], axis=3)
    nearest = np.median(np.sort(apart, axis=2)[:, :, 1], axis=1)
    assert 0 < nearest.min() < nearest.max() / 3


def test_clustered_cities_lie_closer_together():
    check_problem("tsp", sizes=[4], distribution="clustered")
    uniform, clustered = (
        co_gym.solve(TSP(distribution).test_instances(0, 1, 100)[0], "two-opt").objective
        for distribution in ("uniform", "clustered")
    )
    assert clustered < 0.7 * uniform


@pytest.mark.parametrize("solver", sorted(installed_solvers(CATALOG["tsp"]).keys() - {"random"}))
@pytest.mark.parametrize("size", [9, 30])
def test_coincident_and_collinear_cities(solver, size):
    same = co_gym.make_instance("tsp", coordinates=np.ones((size, 2)))
    line = co_gym.make_instance("tsp", coordinates=[(city // 2, 0) for city in range(size)])
    assert co_gym.solve(same, solver).objective == 0
    optimum = 2 * ((size - 1) // 2)
    assert optimum <= co_gym.solve(line, solver).objective <= 1.5 * optimum


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"coordinates": [(0, np.nan)]}, "finite"),
        ({"coordinates": [(0, 1, 2)]}, r"shape \(n, 2\)"),
        ({"coordinates": np.zeros((0, 2))}, "from 1"),
        ({"coordinates": RECTANGLE, "labels": "aabc"}, "4 different"),
        ({"coordinates": [(100, 0)], "metric": "great-circle"}, "latitude"),
        ({"costs": [[0, 1], [2, 0]]}, "atsp"),
        ({"costs": [[0, 1, 2], [2, 0, 1]]}, "square"),
        ({"costs": [1, 2]}, "square"),
        ({}, "either"),
    ],
)
def test_bad_arrays_are_refused(data, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.make_instance("tsp", **data)


@pytest.mark.parametrize("problem", ["tsp", "atsp"])
def test_a_result_begins_at_the_first_city_wherever_the_solver_did(problem):
    costs = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
    instance = co_gym.make_instance(problem, costs=costs, labels=["home", "a", "b", "c"])
    result = co_gym.solve(instance, lambda seen: np.flatnonzero(seen["action_mask"])[-1])
    assert (result.actions, result.solution) == ([3, 2, 1, 0], ["home", "c", "b", "a"])
