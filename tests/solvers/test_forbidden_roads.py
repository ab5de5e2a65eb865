"""Routing solvers on matrices with missing roads, or with huge costs in their place."""

import numpy as np
import pytest
from installed import installed_solvers

import co_gym
from co_gym.catalog import entry_of
from co_gym.solvers.base import Answer
from co_gym.solvers.routing import pyvrp_routes

PROBLEMS = ["tsp", "atsp", "cvrp", "sdvrp", "op", "pctsp", "spctsp"]


def matrix_of(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_every_solver_keeps_to_a_sparse_network(problem, road_network):
    instance = road_network(problem, 15, 4)
    for name in installed_solvers(entry_of(problem)):
        result = co_gym.solve(instance, name)
        blind = name == "random" or (problem, name) == ("spctsp", "nearest-neighbour")
        assert result.feasible or (blind and result.status == "unknown"), name


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_huge_cost_does_as_well_as_a_moderate_one(problem, road_network):
    moderate, *others = (
        co_gym.solve(road_network(problem, 40, 8, cost), "heuristic").objective
        for cost in (50, 1e9, 1e12, 1e18, np.inf)
    )
    assert others == pytest.approx([moderate] * 4, rel=0.02)


@pytest.mark.parametrize("solver", ["pyvrp", "or-tools"])
def test_one_huge_cost_does_not_blind_a_library(solver):
    rng, gains = np.random.default_rng(3), []
    for _ in range(2):
        costs, demands = matrix_of(rng.random((21, 2))), [0, *rng.integers(1, 9, 20)]
        costs[3, 7] = 1e4
        plain = co_gym.make_instance("cvrp", costs=costs, demands=demands, capacity=25)
        costs[3, 7] = 1e12
        blocked = co_gym.make_instance("cvrp", costs=costs, demands=demands, capacity=25)
        found = co_gym.solve(blocked, solver).objective
        assert found == pytest.approx(co_gym.solve(plain, solver).objective)
        gains.append(co_gym.solve(blocked, "savings").objective - found)
    assert max(gains) > 0


def test_pyvrp_improves_a_poor_start_beside_a_huge_cost(monkeypatch):
    costs = matrix_of(np.random.default_rng(0).random((11, 2)))
    costs[3, 7] = 1e9
    instance = co_gym.make_instance("cvrp", costs=costs, demands=[0] + [1] * 10, capacity=4)
    alone = Answer([[customer] for customer in range(1, 11)])
    monkeypatch.setattr(pyvrp_routes, "savings_search", lambda *_: alone)
    optimum = co_gym.solve(instance, "exact").objective
    assert co_gym.solve(instance, "pyvrp").objective == pytest.approx(optimum)


@pytest.mark.parametrize("problem", ["tsp", "atsp"])
@pytest.mark.parametrize("solver", ["heuristic", "farthest-insertion"])
def test_a_hidden_tour_is_found_among_few_roads(problem, solver):
    rng = np.random.default_rng(0)
    costs = np.where(rng.random((120, 120)) < 0.015, rng.random((120, 120)), np.inf)
    hidden = rng.permutation(120)
    costs[hidden, np.roll(hidden, 1)] = 1
    costs = np.minimum(costs, costs.T) if problem == "tsp" else costs
    assert co_gym.solve(co_gym.make_instance(problem, costs=costs), solver).feasible


@pytest.mark.parametrize("problem", ["tsp", "atsp", "cvrp", "sdvrp", "pctsp", "spctsp"])
def test_without_any_road_nothing_is_feasible(problem, road_network):
    instance, entry = road_network(problem, 6, 0), entry_of(problem)
    for name in [None, *installed_solvers(entry)]:
        result = co_gym.solve(instance, name, seconds=0.1, polish=entry.polish is not None)
        assert result.objective is None
        assert result.status == "infeasible" or name != "exact"


@pytest.mark.parametrize("size", [9, 31])
@pytest.mark.parametrize("problem", ["tsp", "atsp"])
def test_a_connected_network_without_a_tour_is_proved_so(problem, size):
    """Every road joins an odd city to an even one, and there is an even city more."""
    odd = np.arange(size) % 2
    costs = np.where(
        odd[:, None] != odd, matrix_of(np.random.default_rng(0).random((size, 2))), np.inf
    )
    instance = co_gym.make_instance(problem, costs=costs)
    assert co_gym.solve(instance, "exact").status == "infeasible"
    assert co_gym.solve(instance, "heuristic").status == "unknown"


@pytest.mark.parametrize("problem", ["tsp", "atsp", "pctsp"])
def test_a_huge_road_that_must_be_used_blurs_no_proof(problem):
    """One place has a single ordinary road, so each tour pays for one huge one."""
    rng, found = np.random.default_rng(1), []
    costs = matrix_of(rng.random((28, 2))) + (problem == "atsp") * np.tri(28) / 20
    arrays = {"prizes": np.arange(28) > 0, "penalties": np.zeros(28), "quota": 27}
    for huge in (100, 1e12):
        costs[5, 2:] = costs[2:, 5] = costs[0, 5] = costs[5, 0] = huge
        instance = co_gym.make_instance(
            problem, costs=costs, **arrays if problem == "pctsp" else {}
        )
        result = co_gym.solve(instance, "exact")
        assert result.status == "optimal"
        found.append(result.objective - huge)
    assert found[1] == pytest.approx(found[0], abs=2e-3)


def test_a_remote_city_blurs_neither_proof_nor_search():
    points = np.random.default_rng(2).random((40, 2))
    lengths = []
    for away in (1e5, 1e11):
        points[0] = away, 0
        instance = co_gym.make_instance("tsp", coordinates=points)
        exact, searched = (co_gym.solve(instance, name) for name in ("exact", "heuristic"))
        assert exact.status == "optimal"
        assert searched.objective - exact.objective < 0.2
        lengths.append(exact.objective - 2 * away)
    assert lengths[1] == pytest.approx(lengths[0], abs=1e-3)


@pytest.mark.parametrize("solver", ["savings", "heuristic", "pyvrp", "nearest-neighbour"])
def test_a_crumb_of_demand_beside_a_full_load_is_delivered(solver):
    instance = co_gym.make_instance(
        "sdvrp",
        coordinates=[(0, 0), (5, 0), (5, 1), (6, 1)],
        demands=[0, 3e13, 0.25, 0.5],
        capacity=3e13,
    )
    assert co_gym.solve(instance, solver, polish=True).feasible


def test_tiny_true_prizes_still_reach_their_quota():
    rng = np.random.default_rng(0)
    instance = co_gym.make_instance(
        "spctsp", coordinates=rng.random((9, 2)), prizes=[0] + [1] * 8, penalties=np.zeros(9),
        true_prizes=[0] + [1e-10] * 8, quota=3e-10,
    )  # fmt: skip
    assert len(co_gym.solve(instance, "heuristic").solution) == 3
