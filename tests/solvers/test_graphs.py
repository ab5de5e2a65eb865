"""The graph solvers, against each other, networkx and published values."""

import csv
import tracemalloc

import networkx as nx
import numpy as np
import pytest

import co_gym
from co_gym.catalog import CATALOG
from co_gym.problems.graphs.graph import edge_list
from co_gym.rollouts import replay
from co_gym.solvers.base import Budget
from co_gym.solvers.graphs import clique_enumeration, cooling, exact_sets, max_cut

NAMES = ["vertex-cover", "independent-set", "clique", "max-cut", "matching"]
every_problem = pytest.mark.parametrize("name", NAMES)


def generated(name, count, size, **options):
    return CATALOG[name].problem(**options).test_instances(0, count, size)


def scores(instances, solver, **settings):
    """Higher is better."""
    sign = 1 if instances[0].problem.maximize else -1
    return sign * np.array([co_gym.solve(one, solver, **settings).objective for one in instances])


@pytest.fixture
def no_annealing(monkeypatch):
    """Leave the exact solvers to find the optimum, and not only to prove it."""
    monkeypatch.setattr(cooling, "FEWEST_SWEEPS", 0)
    monkeypatch.setattr(cooling, "SWEEPS_PER_NODE", 0)


class Countdown(Budget):
    """Spent after a number of looks, whatever the clock says."""

    def __init__(self, looks):
        super().__init__()
        self.looks = looks

    @property
    def spent(self):
        self.looks -= 1
        return self.looks < 0


@pytest.mark.usefixtures("no_annealing")
@pytest.mark.parametrize(("size", "density"), [(90, 0.1), (90, 0.5), (30, 0.95)])
def test_cliques_agree_with_networkx(size, density, monkeypatch):
    monkeypatch.setattr(clique_enumeration, "WORK_BETWEEN_CLOCKS", 50)
    for seed in range(4):
        graph = nx.gnp_random_graph(size, density, seed)
        weights = np.random.default_rng(seed).integers(0, 20, size) if seed else np.ones(size, int)
        nx.set_node_attributes(graph, dict(enumerate(weights.tolist())), "weight")
        result = co_gym.solve(co_gym.make_instance("clique", graph=graph), "exact")
        assert (result.objective, result.status) == (nx.max_weight_clique(graph)[1], "optimal")


@pytest.mark.usefixtures("no_annealing")
@pytest.mark.parametrize("name", NAMES[:3])
@pytest.mark.parametrize("weighted", [False, True])
def test_enumeration_and_highs_agree_on_sets(name, weighted, monkeypatch):
    instances = generated(name, 4, 24, weighted=weighted)
    enumerated = scores(instances, "exact")
    monkeypatch.setattr(exact_sets, "ENUMERATION_SIZE", 0)
    monkeypatch.setattr(exact_sets, "FEW_CLASHES", 1)
    assert scores(instances, "exact") == pytest.approx(enumerated)


def test_highs_takes_over_where_odd_cycles_defeat_enumeration():
    pentagons = nx.disjoint_union_all([nx.cycle_graph(5)] * 24)
    result = co_gym.solve(co_gym.make_instance("vertex-cover", graph=pentagons))
    assert (result.objective, result.status) == (72, "optimal")


@pytest.mark.usefixtures("no_annealing")
@pytest.mark.parametrize("limit", [0, 100], ids=["highs", "enumeration"])
def test_exact_cuts_equal_the_best_of_all(limit, monkeypatch):
    monkeypatch.setattr(max_cut, "ENUMERATION_SIZE", limit)
    sides = np.arange(2**13)[:, None] >> np.arange(14) & 1
    for seed in range(8):
        ends = np.array(nx.gnp_random_graph(14, 0.2 + seed / 15, seed).edges)
        weights = np.random.default_rng(seed).normal(seed % 3, 2, len(ends)).round(seed % 2 * 6)
        instance = co_gym.make_instance("max-cut", edges=ends, weights=weights, size=14)
        result = co_gym.solve(instance, "exact")
        best = ((sides[:, ends[:, 0]] != sides[:, ends[:, 1]]) @ weights).max()
        assert (result.objective, result.status) == (pytest.approx(best), "optimal")


@every_problem
def test_the_heuristic_is_near_the_optimum_where_greedy_is_not(name):
    instances = generated(name, 12, 40)
    best, searched, greedy = (scores(instances, one) for one in ("exact", "heuristic", "greedy"))
    assert (searched <= best + 1e-9).all()
    assert greedy.mean() < searched.mean() == pytest.approx(best.mean(), rel=0.005)


@every_problem
def test_a_seed_repeats_the_heuristic(name):
    (instance,) = generated(name, 1, 150)
    first, again = (co_gym.solve(instance, "heuristic", seed=3).solution for _ in range(2))
    assert first == again


@every_problem
def test_polish_improves_random_play(name):
    instances = generated(name, 3, 40, weighted=True)
    assert (scores(instances, "random", polish=True) > scores(instances, "random")).all()


@every_problem
@pytest.mark.parametrize("size", [30, 160])
@pytest.mark.parametrize("looks", [0, 3])
def test_out_of_time_the_answer_and_its_bound_enclose_the_optimum(name, size, looks):
    (instance,) = generated(name, 1, size, family="erdos-renyi", density=3 / size, weighted=True)
    sign, entry = 1 if instance.problem.maximize else -1, CATALOG[name]
    (best,) = scores([instance], "exact")
    answer = entry.exact.run(instance, Countdown(looks))
    value = sign * instance.score(answer.solution)
    ceiling = value if answer.proved else sign * answer.bound
    assert value - 1e-9 <= best <= ceiling + 1e-9
    instance.score(entry.solvers["heuristic"].run(instance, Countdown(looks)).solution)


@every_problem
def test_a_hard_instance_is_not_called_optimal(name):
    (instance,) = generated(
        name, 1, 1500, family="erdos-renyi", density=0.5 if name == "clique" else 0.01
    )
    result = co_gym.solve(instance, "exact", seconds=0.2)
    assert result.status == "feasible"
    assert result.bound != result.objective


@every_problem
def test_a_large_sparse_graph_stays_sparse(name, monkeypatch):
    monkeypatch.setattr(cooling, "MOST_WORK", 0)
    co_gym.solve(generated(name, 1, 9)[0], "heuristic")  # so that no compiling is measured
    (instance,) = generated(name, 1, 10_000, family="barabasi-albert")
    tracemalloc.start()
    result = co_gym.solve(instance, "heuristic")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # a matrix of bytes would take 100 MB
    state = replay(instance, result.actions).state
    assert (state.done[0], abs(state.total[0])) == (True, pytest.approx(result.objective))


def test_the_heuristic_finds_a_clique_hidden_among_low_degrees():
    ends, _ = edge_list(generated("clique", 1, 3000, family="barabasi-albert")[0])
    hidden = [(a, b) for a in range(2990, 3000) for b in range(2990, a)]
    instance = co_gym.make_instance("clique", edges=[*ends, *hidden])
    assert co_gym.solve(instance, "heuristic").solution == list(range(2990, 3000))


def test_the_heuristics_reach_published_optima_and_never_beat_them(shared):
    with open(shared / "optima.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["problem"] in NAMES]
    assert len(rows) >= 14
    for row in rows:
        instance, value = co_gym.read(shared / row["file"], row["problem"]), int(row["value"])
        assert instance.size == int(row["size"])
        found = co_gym.solve(instance, "heuristic").objective
        assert found == (value if row["status"] == "optimal" else pytest.approx(value, rel=0.02))
        if row["problem"] == "clique":
            result = co_gym.solve(instance, "exact")
            assert (result.objective, result.status) == (value, "optimal")
        if row["problem"] == "vertex-cover":
            cover = (shared / row["file"]).with_suffix(".out")
            result = co_gym.solve(instance, cover)
            assert -replay(instance, result.actions).state.total[0] == result.objective == value
