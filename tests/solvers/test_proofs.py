"""Claims on huge, tiny, mixed and nearly equal numbers, against brute force in exact arithmetic."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import co_gym
from co_gym.solvers.bounds import TOO_FINE
from co_gym.solvers.graphs import exact_sets, max_cut
from co_gym.solvers.logic import exact_max_sat, exact_program

SCALES = {
    "whole": lambda rng, n: rng.integers(1, 100, n) * 1.0,
    "real": lambda rng, n: rng.random(n),
    "tiny": lambda rng, n: rng.random(n) * 1e-9,
    "huge": lambda rng, n: rng.integers(1, 100, n) * 1e12,
    "mixed": lambda rng, n: np.where(rng.random(n) < 0.3, 1e12, rng.integers(1, 30, n) / 10),
    "extremes": lambda rng, n: rng.choice([1e12, 1, 1e-9], n) * rng.integers(1, 9, n),
    "tenth digit": lambda rng, n: 1 + rng.integers(20, size=n) * 1e-10,
    "last digit": lambda rng, n: 2**51 // n - rng.integers(20, size=n) * 1.0,
    "nearly equal": lambda rng, n: 10.0 ** rng.integers(3, 13) + rng.integers(20, size=n),
}
ORDINARY = "whole", "real", "tiny", "huge"


def subsets(size):
    return (np.arange(1 << size)[:, None] >> np.arange(size)) & 1


def exactly(numbers):
    return np.array([Fraction(one) for one in np.ravel(numbers).tolist()]).reshape(
        np.shape(numbers)
    )


def sums(choices, weights):
    """`choices @ weights`, with no rounding."""
    weights = exactly(weights)
    scale = max(one.denominator for one in weights.flat)
    whole = np.vectorize(int, otypes=[object])(weights * scale)
    return choices.astype(int).astype(object) @ whole, scale


def some_edges(rng, size):
    pairs = np.array(list(combinations(range(size), 2)))
    return pairs[np.sort(rng.choice(len(pairs), 2 * size, replace=False))]


# Each returns an instance's data, its weights, and the weights that each solution uses.
def vertex_cover(rng, draw, size=9):
    edges, weights, chosen = some_edges(rng, size), draw(rng, size), subsets(size)
    data = {"edges": edges, "size": size, "weights": weights}
    return data, weights, chosen[chosen[:, edges].any(axis=2).all(axis=1)]


def independent_set(rng, draw):
    data, weights, covers = vertex_cover(rng, draw)
    return data, weights, 1 - covers


def clique(rng, draw):
    data, weights, chosen = independent_set(rng, draw)
    apart = set(combinations(range(data["size"]), 2)) - set(map(tuple, data["edges"].tolist()))
    return data | {"edges": sorted(apart)}, weights, chosen


def max_cut_(rng, draw, size=8):
    edges, moved = some_edges(rng, size), subsets(size)
    weights = draw(rng, len(edges)) * rng.choice([1, 1, -1], len(edges))
    cut = moved[:, edges[:, 0]] != moved[:, edges[:, 1]]
    return {"edges": edges, "size": size, "weights": weights}, weights, cut


def matching(rng, draw, size=6):
    edges = some_edges(rng, size)
    weights, chosen = draw(rng, len(edges)), subsets(len(edges))
    degrees = chosen @ (edges[:, :, None] == np.arange(size)).any(axis=1)
    data = {"edges": edges, "size": size, "weights": weights}
    return data, weights, chosen[(degrees <= 1).all(axis=1)]


def set_cover(rng, draw, size=10):
    matrix, costs, chosen = rng.random((14, size)) < 0.25, draw(rng, size), subsets(size)
    matrix[np.arange(14), rng.integers(size, size=14)] = True
    return {"matrix": matrix, "costs": costs}, costs, chosen[(chosen @ matrix.T).all(axis=1)]


def knapsack(rng, draw, size=10):
    weights, values, chosen = draw(rng, size), draw(rng, size), subsets(size)
    capacity = weights @ (rng.random(size) < 0.5)
    loads, scale = sums(chosen, weights)
    data = {"weights": weights, "values": values, "capacity": capacity}
    return data, values, chosen[loads <= Fraction(capacity) * scale]


def max_sat(rng, draw, size=7):
    signs, truth = np.zeros((36, size), int), 2 * subsets(size) - 1
    for row, length in zip(signs, [*rng.integers(1, 4, 30), *[2] * 6], strict=True):
        row[rng.choice(size, length, replace=False)] = rng.choice([-1, 1], length)
    clauses = [((np.flatnonzero(row) + 1) * row[row != 0]).tolist() for row in signs]
    satisfied, weights = (truth[:, None] == signs).any(axis=2), draw(rng, 30)
    data = {"clauses": clauses[:30], "hard": clauses[30:], "weights": weights, "size": size}
    return data, weights, satisfied[satisfied[:, 30:].all(axis=1), :30]


def program(costs, matrix, lower, upper, points):
    activity, scale = sums(points, matrix.T)
    valid = np.ones(len(points), bool)
    for sign, limits in ((1, upper), (-1, lower)):
        for row in np.flatnonzero(np.isfinite(limits)):
            valid &= sign * activity[:, row] <= sign * Fraction(limits[row]) * scale
    data = {"costs": costs, "matrix": matrix, "row_lower": lower, "row_upper": upper}
    return data | {"upper": points.max(axis=0)}, costs, points[valid]


def program_costs(rng, draw, size=10):
    matrix = rng.integers(-3, 20, (3, size))
    costs, limits = draw(rng, size) * rng.choice([1, -1], size), matrix.sum(axis=1) / 2
    return program(costs, matrix, limits - 15, limits + 5, subsets(size))


def program_rows(rng, draw, size=12):
    """Rows that some point meets with no slack, or in whole numbers misses by 1."""
    matrix = np.maximum([draw(rng, size), draw(rng, size)], 2e-9 * (1 + rng.random(size)))
    limits = matrix @ (rng.random(size) < 0.5) + (rng.random() < 0.2) * (not (matrix % 1).any())
    lower = np.where(rng.random(2) < (0.2 if (matrix % 1).any() else 0.7), limits, -np.inf)
    return program(rng.integers(-50, 50, size) * 1.0, matrix, lower, limits, subsets(size))


def program_big_m(rng, draw):
    """Three depots ship up to 6 units each, if they are opened."""
    big = np.maximum(draw(rng, 3), 6)
    matrix = np.vstack([np.hstack([np.eye(3), -np.diag(big)]), [*rng.integers(1, 4, 3), 0, 0, 0]])
    points = np.array(list(product(*[range(7)] * 3, *[range(2)] * 3)))
    lower, upper = [-np.inf] * 3 + [rng.integers(3, 20)], [0, 0, 0, np.inf]
    return program(rng.integers(1, 30, 6) * 1.0, matrix, np.array(lower), np.array(upper), points)


CASES = {
    vertex_cover: "vertex-cover",
    independent_set: "independent-set",
    clique: "clique",
    max_cut_: "max-cut",
    matching: "matching",
    set_cover: "set-cover",
    knapsack: "knapsack",
    max_sat: "max-sat",
    program_costs: "integer-program",
    program_rows: "integer-program",
    program_big_m: "integer-program",
}


def leave_all_to_highs(monkeypatch):
    """As on larger instances; and without the heuristics, which would find these optima."""
    for module in (exact_sets, max_cut, exact_max_sat):
        monkeypatch.setattr(module, "ENUMERATION_SIZE", 0)
    monkeypatch.setattr(exact_sets, "FEW_CLASHES", 1)
    monkeypatch.setattr(exact_program._Search, "enumerate", lambda *_: None)
    monkeypatch.setattr(exact_program, "MOST_RUNS", 20)
    monkeypatch.setattr(exact_program, "searched_values", lambda *_: None)
    monkeypatch.setattr(exact_sets, "anneal", lambda instance, start, *_: start)
    monkeypatch.setattr(max_cut, "_anneal", lambda instance, start, *_: start)
    monkeypatch.setattr(exact_max_sat, "local_search", lambda *_: exact_max_sat.Answer(None))


def check_claims(make, scale, seed, **sizes):
    """Whether there was a proof."""
    data, weights, used = make(np.random.default_rng(seed), SCALES[scale], **sizes)
    instance = co_gym.make_instance(CASES[make], **data)
    result = co_gym.solve(instance, "exact", seconds=5)
    if not len(used):
        assert result.status != "optimal" or instance.data.allowance.any()
        return result.status in ("optimal", "infeasible")
    assert result.status != "infeasible"
    sign, (totals, unit) = 1 if instance.problem.maximize else -1, sums(used, weights)
    best = Fraction((sign * totals).max(), unit)
    rounding = 1e-15 * float(np.abs(weights) @ used[(sign * totals).argmax()])
    if result.bound is not None:  # with a proof, that is the objective
        assert best - sign * Fraction(result.bound) <= (rounding if (weights % 1).any() else 0)
    assert result.status == "optimal" or "pro" in result.remark or "HiGHS" in result.remark
    return result.status == "optimal"


@pytest.mark.parametrize("by_highs", [False, True])
@pytest.mark.parametrize("make", CASES)
def test_no_claim_is_false_and_ordinary_numbers_are_proved(make, by_highs, monkeypatch):
    if by_highs:
        leave_all_to_highs(monkeypatch)
    for scale, seed in product(SCALES, range(2)):
        assert check_claims(make, scale, seed) or scale not in ORDINARY, (scale, seed)


@pytest.mark.parametrize("base", [10**7, 10**9, 10**12])
def test_equations_of_nearly_equal_coefficients_get_their_true_optimum(base):
    def draw(rng, size):
        return base + rng.integers(20, size=size) * 1.0

    for seed in range(4):
        data, costs, points = program_rows(np.random.default_rng(seed), draw, 14)
        result = co_gym.solve(co_gym.make_instance("integer-program", **data), "exact")
        expected = ("optimal", (points @ costs).min()) if len(points) else ("infeasible", None)
        assert (result.status, result.objective) == expected


def test_where_highs_cannot_be_trusted_the_command_says_why(cli, write):
    """An even sum of 60 terms cannot be odd, which no loosened row shows."""
    terms = " + ".join(f"{10**9 + 2 * index} x{index}" for index in range(60))
    names = " ".join(f"x{index}" for index in range(60))
    text = f"Minimize\n x0\nSubject To\n {terms} = {30 * 10**9 + 1771}\nBinary\n {names}\nEnd\n"
    _, out, line = cli("solve", write("odd.lp", text), "--seconds", 1, "--json", "-")
    assert '"status": "unknown"' in out
    assert exact_program.BADLY_SCALED in out
    assert exact_program.BADLY_SCALED in line


def test_small_costs_beside_a_huge_one_that_must_be_paid_get_no_proof():
    sets = [[0], [1, 2], [2, 3], [1, 3]]
    instance = co_gym.make_instance("set-cover", sets=sets, costs=[1e15, 0.1, 0.2, 0.3])
    result = co_gym.solve(instance, "exact")
    assert (result.status, result.remark) == ("feasible", TOO_FINE)
    assert result.bound <= 1e15


def test_a_formula_is_not_called_satisfied_because_a_weight_was_lost_in_rounding():
    instance = co_gym.make_instance("max-sat", clauses=[[1], [-1]], weights=[1e12, 1e-9])
    result = co_gym.solve(instance, "greedy")
    assert (result.status, "unsatisfied" in result.remark) == ("feasible", True)


def test_small_items_do_not_slip_in_beside_a_huge_one():
    instance = co_gym.make_instance(
        "knapsack", weights=[1e12, 0.1, 0.2], values=[10, 1, 1], capacity=1e12
    )
    assert co_gym.solve(instance, "exact").objective == 10
    with pytest.raises(co_gym.InputError, match="weigh"):
        instance.score([0, 1])


def test_a_row_tells_coefficients_apart_in_the_tenth_digit():
    instance = co_gym.make_instance(
        "integer-program", costs=[1, 2], matrix=[[1, 1 + 2e-10]], row_upper=1, maximize=True
    )
    assert co_gym.solve(instance, "exact").objective == 1


@pytest.mark.parametrize("make", [knapsack, program_rows, program_big_m, max_sat])
def test_the_checker_accepts_what_every_solver_answers(make):
    for scale, seed in product(SCALES, range(3)):
        data = make(np.random.default_rng(seed), SCALES[scale])[0]
        instance = co_gym.make_instance(CASES[make], **data)
        for solver in ("heuristic", "greedy", "random"):
            result = co_gym.solve(instance, solver, seed=seed)
            assert not result.feasible or instance.score(result.solution) == result.objective


@pytest.mark.parametrize("make", [vertex_cover, independent_set, max_cut_, knapsack])
@pytest.mark.parametrize("scale", ["mixed", "tenth digit", "last digit"])
def test_the_oracles_best_value_is_the_exact_optimum(make, scale):
    data, weights, used = make(np.random.default_rng(5), SCALES[scale])
    instance, (totals, unit) = co_gym.make_instance(CASES[make], **data), sums(used, weights)
    best = (totals if instance.problem.maximize else -totals).max() / unit
    assert co_gym.Oracle(instance).moves().values.max() == pytest.approx(best, rel=1e-15)
