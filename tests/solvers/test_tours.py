"""Exact solvers, heuristics and local search for TSP and ATSP."""

import csv
from itertools import permutations

import numpy as np
import pytest

import co_gym
from co_gym.problems.routing.distances import METRICS, distance_matrix
from co_gym.problems.routing.neighbours import neighbour_lists
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Budget
from co_gym.solvers.routing.held_karp import held_karp
from co_gym.solvers.routing.subtour_cuts import solve_by_cuts


def length(costs, tour):
    assert sorted(tour) == list(range(len(costs)))
    return costs[tour, np.roll(tour, -1)].sum()


def test_held_karp_equals_enumeration_on_asymmetric_costs():
    for costs in np.random.default_rng(0).normal(size=(5, 7, 7)):
        best = min(length(costs, [0, *rest]) for rest in permutations(range(1, 7)))
        assert length(costs, held_karp(costs, Budget())) == pytest.approx(best)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("scale", [1e-9, 1, "whole"])
def test_highs_from_a_poor_tour_agrees_with_held_karp(symmetric, scale):
    rng = np.random.default_rng(1)
    for size in (3, 4, 9, 14, 14, 14, 16, 19):  # 19 takes Held–Karp's threaded path
        points = rng.random((size, 2))
        costs = distance_matrix(0, points) + (not symmetric) * 0.2 * rng.random((size, size))
        costs = np.round(50 * costs) if scale == "whole" else costs * scale
        answer = solve_by_cuts(costs, list(range(size)), Budget())
        assert answer.proved
        optimum = length(costs, held_karp(costs, Budget()))
        assert length(costs, answer.solution) == pytest.approx(optimum, rel=1e-9, abs=0)


@pytest.mark.parametrize("problem", ["tsp", "atsp"])
@pytest.mark.parametrize("forbidden", [1e9, 1e12])
@pytest.mark.parametrize("whole", [False, True])
def test_a_huge_cost_does_not_blur_the_others(problem, forbidden, whole):
    for points in np.random.default_rng(0).random((3, 16, 2)):
        costs = distance_matrix(0, points) + (problem == "atsp") * np.tri(16) / 20
        costs = np.round(1000 * costs) if whole else costs
        costs[0, 5] = costs[5, 0] = forbidden
        answer = solve_by_cuts(costs, list(range(16)), Budget())
        assert answer.proved
        optimum = length(costs, held_karp(costs, Budget()))
        assert length(costs, answer.solution) == pytest.approx(optimum, rel=1e-9)


@pytest.mark.parametrize("size", [23, 400])
def test_out_of_time_the_exact_solver_claims_no_proof(size):
    result = co_gym.solve(TSP().test_instances(0, 1, size)[0], "exact", seconds=0.002)
    assert (result.status, result.feasible) == ("feasible", True)


@pytest.mark.parametrize("size", [20, 50, 100])
def test_proved_optima_match_lkh(shared, size):
    with (shared / "uniform-tsp.csv").open() as file:
        lkh = [float(row["length"]) for row in csv.DictReader(file) if row["size"] == str(size)]
    ours = [co_gym.solve(one, "exact").objective for one in TSP().test_instances(1234, 3, size)]
    assert ours == pytest.approx(lkh[:3], abs=1e-5)


@pytest.mark.parametrize(
    ("solver", "published"),
    [
        ("nearest-neighbour", 4.4967),
        ("nearest-insertion", 4.3310),
        ("random-insertion", 4.0029),
        ("farthest-insertion", 3.9262),
    ],
)
def test_heuristics_give_their_published_means_on_kools_set(solver, published):
    lengths = [
        co_gym.solve(one, solver).objective for one in TSP().test_instances(1234, 10_000, 20)
    ]
    assert np.mean(lengths) == pytest.approx(published, abs=1e-4)


def test_christofides_keeps_its_guarantee():
    for instance in TSP().test_instances(0, 10, 12):
        optimum = co_gym.solve(instance, "exact").objective
        assert co_gym.solve(instance, "christofides").objective <= 1.5 * optimum


def test_after_polish_no_two_opt_move_is_left():
    """With 11 cities the neighbour lists are complete."""
    for instance in TSP().test_instances(0, 30, 11):
        result = co_gym.solve(instance, "random", polish=True)
        tour = result.solution
        for i, j in permutations(range(12), 2):
            if i < j:
                reversal = tour[:i] + tour[i:j][::-1] + tour[j:]
                assert instance.score(reversal) >= result.objective - 1e-9


def test_or_opt_mends_what_two_opt_cannot(tmp_path):
    """Every reversal lengthens this tour, but moving city 5 between 0 and 1 shortens it."""
    points = [(0, 0), (10, 0), (10, 3), (6, 3), (4, 3), (5, 1), (0, 3)]
    instance = co_gym.make_instance("tsp", coordinates=points)
    (tmp_path / "given.tour").write_text("TOUR_SECTION\n1 2 3 4 6 5 7 -1")
    polished = co_gym.solve(instance, tmp_path / "given.tour", polish=True)
    assert polished.objective == pytest.approx(instance.score([0, 5, 1, 2, 3, 4, 6]))


@pytest.mark.parametrize("problem", ["tsp", "atsp"])
def test_iterated_search_comes_near_the_optimum(problem):
    (record,) = co_gym.evaluate("heuristic", problem=problem, size=30, instances=10).results
    assert record["reference_status"] == {"optimal": 10}
    assert record["gap_percent"] < 1


@pytest.mark.parametrize("metric", ["euclidean", "great-circle"])
def test_the_k_d_tree_finds_the_nearest_others_among_duplicates(metric):
    points = np.random.default_rng(0).uniform(-80, 80, (300, 2))
    points[:20] = points[0]
    costs = distance_matrix(METRICS[metric], points) + np.diag(np.full(300, np.inf))
    near = neighbour_lists(METRICS[metric], points, 10)
    assert np.take_along_axis(costs, near, 1) == pytest.approx(np.sort(costs)[:, :10])
