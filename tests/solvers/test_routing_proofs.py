"""Routing proofs against brute force in exact arithmetic, on costs and amounts of any scale."""

from fractions import Fraction
from itertools import pairwise, permutations

import numpy as np
import pytest

import co_gym
from co_gym.catalog import entry_of
from co_gym.solvers.routing import held_karp, subsets

TRIALS = 1


def some(rng, shape, share):
    return rng.random(shape) < share


SCALES = {
    "plain": lambda rng, x: x,
    "whole": lambda rng, x: np.round(100 * x),
    "tiny": lambda rng, x: x * 1e-12,
    "huge": lambda rng, x: x * 1e13,
    "nearly equal": lambda rng, x: 1 + 1e-11 * x,
    "nearly tied": lambda rng, x: rng.integers(2, 5, x.shape) + 1e-8 * x,
    "offset": lambda rng, x: 1e12 + np.round(100 * x),
    "a few huge": lambda rng, x: np.where(some(rng, x.shape, 0.3), 1e12, x),
    "two kinds": lambda rng, x: np.where(
        some(rng, x.shape, 0.5), 10.0 ** rng.choice([9, 14], x.shape), x
    ),
    "all sizes": lambda rng, x: 10 ** (20 * x - 8),
}
COSTS = SCALES | {
    "mostly 1e18": lambda rng, x: np.where(some(rng, x.shape, 0.55), 1e18, x),
    "missing": lambda rng, x: np.where(some(rng, x.shape, 0.45), np.inf, x),
    "missing and huge": lambda rng, x: np.where(
        some(rng, x.shape, 0.3), np.inf, np.where(some(rng, x.shape, 0.4), 1e12, x)
    ),
    "remote": lambda rng, x: x + 1e12 * (np.arange(len(x)) == 0)[:, None],
}


def draw(problem, rng, cost_scale, amount_scale, places=6):
    costs = COSTS[cost_scale](rng, rng.random((places, places)))
    if problem not in ("atsp", "cvrp", "sdvrp"):
        costs = np.triu(costs, 1) + np.triu(costs, 1).T
    np.fill_diagonal(costs, 0)

    def amounts():
        return np.append(0, SCALES[amount_scale](rng, rng.random(places - 1)))

    def limit(values):
        """Often exactly what some of the values add up to."""
        return max(values[some(rng, places, 0.5)].sum(), values.max()) * rng.choice([1, 1, 1.1])

    arrays, own = {"costs": costs}, amounts()
    if problem in ("cvrp", "sdvrp"):
        arrays |= {"demands": own, "capacity": limit(own)}
    elif problem == "op":
        ordinary = costs < 1e3 * np.quantile(costs[costs > 0], 0.2, method="lower")
        costs[ordinary] += costs[ordinary].max()  # so that no detour is quicker
        legs = costs[ordinary & ~np.eye(places, dtype=bool)][: rng.integers(2, 6)]
        arrays |= {"prizes": own, "max_length": min(legs.sum(), 1e15)}
    elif problem in ("pctsp", "spctsp"):
        arrays |= {"prizes": own, "quota": limit(own), "penalties": amounts()}
        if problem == "spctsp":
            arrays |= {"prizes": np.append(0, rng.random(places - 1)), "true_prizes": own}
    return co_gym.make_instance(problem, **arrays)


def exact_cost(instance, solution):
    """To be minimised, with no rounding."""
    name, data = instance.problem.name, instance.data
    if name == "op":
        return -sum(map(Fraction, data.prizes[solution]))
    if name == "cvrp":
        stops = [stop for route in solution for stop in (0, *route)]
    else:
        stops = [0, *solution] if name == "pctsp" else solution
    terms = [data.geometry[leg] for leg in pairwise([*stops, stops[0]])]
    if name == "pctsp":
        terms += list(np.delete(data.penalties, stops))
    return sum(map(Fraction, terms))


def least_cost(instance):
    candidates, costs = instance.problem.candidates(instance), []
    if instance.problem.name in ("tsp", "atsp"):
        candidates = ([0, *rest] for rest in permutations(range(1, instance.size)))
    for solution in candidates:
        try:
            instance.score(solution)
        except co_gym.InvalidSolution:
            continue
        costs.append(exact_cost(instance, solution))
    return min(costs, default=None)


def assert_true(result, least):
    if least is None:
        assert result.status in ("infeasible", "unknown")
        return
    assert result.feasible
    rounding = abs(least) * Fraction(1, 10**15)
    if result.status == "optimal":
        assert exact_cost(result.instance, result.solution) - least <= rounding
    elif result.bound is not None:
        sign = -1 if result.instance.problem.maximize else 1
        assert sign * Fraction(result.bound) <= least + rounding


def cases(problem, trials):
    rng = np.random.default_rng(0)
    pairs = [(scale, "plain") for scale in COSTS]
    if problem not in ("tsp", "atsp"):
        pairs += [("plain", scale) for scale in SCALES] + [(scale, scale) for scale in SCALES]
    for scales in pairs * trials:
        places = 5 if problem in ("cvrp", "sdvrp") else 6
        yield scales, draw(problem, rng, *scales, places)


@pytest.mark.parametrize(
    ("problem", "by_highs"),
    [("cvrp", False), *((name, way) for name in ("tsp", "atsp", "op", "pctsp") for way in (0, 1))],
)
def test_every_claim_is_true(problem, by_highs, monkeypatch):
    if by_highs:
        monkeypatch.setattr(held_karp, "MAX_SIZE", 0)
        monkeypatch.setattr(subsets, "MAX_SIZE", 0)
    for scales, instance in cases(problem, TRIALS):
        result = co_gym.solve(instance, "exact")
        assert_true(result, least_cost(instance))
        if set(scales) <= {"plain", "whole", "tiny", "huge", "missing"} and len(set(scales)) == 1:
            assert result.status in ("optimal", "infeasible")
        assert result.status in ("optimal", "infeasible") or result.remark


@pytest.mark.parametrize("problem", ["tsp", "atsp", "cvrp", "sdvrp", "op", "pctsp", "spctsp"])
def test_the_checker_accepts_every_solvers_answer(problem):
    entry = entry_of(problem)
    for _, instance in cases(problem, TRIALS):
        for name in entry.solvers.keys() - {"exact", "heuristic", "pyvrp", "or-tools", "lkh"}:
            result = co_gym.solve(instance, name, polish=bool(entry.polish) and name == "random")
            assert result.feasible or name == "random" or np.isinf(instance.data.geometry).any()
            assert result.objective is None or np.isfinite(result.objective)
