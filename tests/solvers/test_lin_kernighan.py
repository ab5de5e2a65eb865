"""The iterated Lin–Kernighan search: its moves, its candidates, and its tours."""

import _thread
import threading
from itertools import count

import networkx as nx
import numpy as np
import pytest

import co_gym
from co_gym.problems.routing.distances import EUCLIDEAN, MATRIX, METRICS, distance_matrix
from co_gym.problems.routing.neighbours import neighbour_lists
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers import base
from co_gym.solvers.base import Budget
from co_gym.solvers.routing.candidates import alpha_nearest
from co_gym.solvers.routing.k_opt import Costs, Move, Tour, city_at, closes, make
from co_gym.solvers.routing.one_trees import one_tree


def edges_of(order):
    return sorted(map(sorted, zip(order.tolist(), np.roll(order, -1).tolist(), strict=True)))


def test_a_move_closes_if_it_leaves_one_cycle_and_is_then_made_as_described():
    rng, outcomes = np.random.default_rng(0), set()
    for size in rng.integers(5, 13, 300):
        matrix = distance_matrix(EUCLIDEAN, rng.random((size, 2)))
        order, cuts = rng.permutation(size), rng.integers(2, size + 1)
        entries = 2 * rng.permutation(size)[:cuts] + rng.integers(2, size=cuts)
        graph = nx.MultiGraph(edges_of(order))
        for entry, following in zip(entries, np.roll(entries, -1), strict=True):
            graph.remove_edge(city_at(order, entry), city_at(order, entry ^ 1))
            graph.add_edge(city_at(order, entry ^ 1), city_at(order, following))
        move = Move(np.zeros(cuts, np.int64), np.zeros(2 * cuts, np.int64))
        outcomes.add(closed := closes(entries, cuts, move))
        assert closed == nx.is_connected(graph)
        if closed:
            tour = Tour(order, np.argsort(order), matrix[order, np.roll(order, -1)])
            make(Costs(MATRIX, matrix, np.zeros(size)), tour, move, cuts, Tour(*map(np.copy, tour)))
            assert edges_of(order) == sorted(map(sorted, graph.edges()))
            assert (tour.position == np.argsort(order)).all()
            assert (tour.legs == matrix[order, np.roll(order, -1)]).all()
    assert outcomes == {True, False}


@pytest.mark.parametrize("different_weights", [3, 1000])
def test_the_one_tree_and_what_each_edge_displaces_agree_with_networkx(different_weights):
    ends = np.stack(np.triu_indices(12, 1))
    weights = np.random.default_rng(0).integers(different_weights, size=66).astype(float)
    degrees, displaced = np.empty(12, np.int64), np.empty(66)
    room = np.empty((3, 66), np.int64), np.empty((2, 12), np.int64)
    total = one_tree(ends, weights, degrees, displaced, *room)

    graph, at_first = nx.Graph(), np.sort(weights[:11])
    graph.add_weighted_edges_from(zip(*ends[:, 11:], weights[11:], strict=True))
    tree = nx.minimum_spanning_tree(graph)
    assert (total, degrees.sum()) == (tree.size("weight") + at_first[:2].sum(), 24)
    paths = (nx.utils.pairwise(nx.shortest_path(tree, a, b)) for a, b in ends.T[11:])
    dearest = [max(tree.edges[edge]["weight"] for edge in path) for path in paths]
    assert displaced.tolist() == [at_first[1]] * 11 + dearest


@pytest.mark.parametrize("each", [20, 50], ids=["by their matrix", "by triangulation"])
def test_the_candidates_have_the_shortest_ways_between_clusters(each):
    rng = np.random.default_rng(0)
    points = (rng.random((6, 1, 2)) + rng.random((6, each, 2)) / 1000).reshape(-1, 2)
    near = neighbour_lists(EUCLIDEAN, points, 10)
    _, candidates = alpha_nearest(EUCLIDEAN, points, near, np.arange(6 * each), np.inf, Budget())
    joined = {(a // each, b // each) for a, others in enumerate(candidates.cities) for b in others}
    between = nx.from_numpy_array(distance_matrix(EUCLIDEAN, points[::each].copy()))
    assert set(nx.minimum_spanning_tree(between).edges) <= joined


@pytest.mark.parametrize("kind", [*METRICS, "signed matrix", "duplicates", "one point"])
def test_small_tours_are_optimal(kind):
    rng = np.random.default_rng(0)
    for size in (1, 2, 3, 4, 5, 6, 7, 9, 13):
        points, costs = rng.uniform(-60, 60, (size, 2)), rng.normal(size=(size, size))
        data = {
            "signed matrix": {"costs": costs + costs.T},
            "duplicates": {"coordinates": np.round(points / 50)},
            "one point": {"coordinates": 0 * points},
        }.get(kind, {"coordinates": points, "metric": kind})
        instance = co_gym.make_instance("tsp", **data)
        found, best = (co_gym.solve(instance, name).objective for name in ("heuristic", "exact"))
        assert found == pytest.approx(best, rel=1e-12)


def test_many_cities_at_each_corner_of_a_lattice_are_toured_in_the_fewest_steps():
    points = np.random.default_rng(0).permutation(np.argwhere(np.ones((4, 4))).repeat(15, axis=0))
    assert (
        co_gym.solve(co_gym.make_instance("tsp", coordinates=points), "heuristic").objective == 16
    )


def test_without_a_limit_a_thousand_cities_come_near_lkh_and_a_seed_repeats():
    (instance,), by_lkh = TSP().test_instances(5, 1, 1000), 23.2073
    first, again, other = (co_gym.solve(instance, "heuristic", seed=seed) for seed in (0, 0, 1))
    assert first.solution == again.solution != other.solution
    assert max(first.objective, other.objective) < 1.0025 * by_lkh


@pytest.mark.parametrize(("problem", "size"), [("tsp", 300), ("atsp", 100)])
def test_it_searches_until_the_time_is_up(monkeypatch, problem, size):
    """On a clock that moves by one whenever it is read."""
    (instance,) = co_gym.Dataset.generate(problem, size=size, count=1, seed=0)
    readings = count()
    monkeypatch.setattr(base, "now", readings.__next__)
    monkeypatch.setattr(base, "DEFAULT_SECONDS", 1e9)
    co_gym.solve(instance, "heuristic")
    usual = next(readings)
    co_gym.solve(instance, "heuristic", seconds=3 * usual)
    assert 3 * usual <= next(readings) - usual <= 3 * usual + 20


def test_ctrl_c_stops_it():
    (instance,) = TSP().test_instances(0, 1, 1000)
    co_gym.solve(TSP().test_instances(0, 1, 9), "heuristic")  # compiles
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        co_gym.solve(instance, "heuristic", seconds=3600)
