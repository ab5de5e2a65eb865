"""The exact solver of TSP and ATSP: Held–Karp while its table fits, then HiGHS."""

from dataclasses import replace

import numpy as np

from ...problem import Instance
from ...problems.routing.distances import distance_matrix
from ..base import Answer, Budget
from . import directed_search, held_karp, lin_kernighan, local_search
from .precision import BY_HIGHS, BY_TABLE, cost_step, is_whole, resolves, unproved
from .safeguards import safe_heuristic
from .subtour_cuts import solve_by_cuts

MAX_SIZE = 500
EASY_SIZE = 40
"""Up to this size HiGHS is as quick from a 2-opt tour, which is found without compiling."""


def exact_tour(instance: Instance, budget: Budget) -> Answer:
    given = distance_matrix(int(instance.data.metric), instance.data.geometry)
    step, whole, symmetric = cost_step(given), is_whole(given), (given == given.T).all()
    costs = given
    if instance.size > 2 and not resolves(
        BY_HIGHS, np.abs(_roads(given).min(axis=1)).sum(), step, whole
    ):
        costs = _reduced(given, symmetric, whole)

    tour = held_karp.held_karp(costs, budget) if instance.size <= held_karp.MAX_SIZE else None
    if tour is not None:
        answer, share = Answer(tour or None, proved=True), BY_TABLE
    else:
        search = lin_kernighan if symmetric else directed_search
        easy = symmetric and instance.size <= EASY_SIZE
        first = safe_heuristic(
            local_search.two_opt if easy else search.iterated_search, search.polish
        )
        known = first(instance, budget.at_most()).solution
        answer, share = solve_by_cuts(costs, known, budget), BY_HIGHS
    if answer.solution is None:
        return replace(answer, bound=None)

    legs = costs[answer.solution, np.roll(answer.solution, -1)]
    total = np.abs(legs).sum() - instance.size * costs.min()
    if not resolves(share, total, step, whole):
        answer = unproved(answer, legs.sum(), share, total)
    if answer.bound is None or costs is given:
        return answer
    length = instance.problem.check(instance, answer.solution)
    return replace(answer, bound=length - (legs.sum() - answer.bound) - 10 * BY_TABLE * abs(length))


def _roads(costs: np.ndarray) -> np.ndarray:
    return np.where(np.eye(len(costs), dtype=bool), np.inf, costs)


def _reduced(costs: np.ndarray, symmetric: bool, whole: bool) -> np.ndarray:
    """Without what every tour pays to leave and to reach each city, which may dwarf the rest."""
    roads = _roads(costs)
    leaving = roads.min(axis=1)
    if symmetric:
        leaving = arriving = leaving // 2 if whole else leaving / 2
        for city in range(len(costs)):
            leaving[city] = (roads[city] - leaving).min()
    else:
        arriving = (roads - leaving[:, None]).min(axis=0)
    # Taking off the larger part first loses no digits.
    larger, smaller = np.maximum.outer(leaving, arriving), np.minimum.outer(leaving, arriving)
    reduced = roads - larger - smaller
    np.fill_diagonal(reduced, 0)
    return reduced
