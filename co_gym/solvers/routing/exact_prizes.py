"""The exact solver of OP and PCTSP: every subset of customers while those fit, then HiGHS."""

from dataclasses import replace

import numpy as np

from ...problem import Instance
from ...problems.routing.distances import distance_matrix
from ...problems.routing.roads import shortest_paths
from ..base import Answer, Budget
from . import subsets
from .precision import BY_HIGHS, BY_TABLE, cost_step, is_whole, resolves, typical, unproved
from .prize_cuts import solve_by_cuts
from .prize_search import iterated_search, polish
from .prize_terms import NEARLY, Terms, terms_of
from .safeguards import safe_heuristic

MAX_SIZE = 300


def exact_prizes(instance: Instance, budget: Budget) -> Answer:
    costs = distance_matrix(int(instance.data.metric), instance.data.geometry)
    terms = terms_of(instance)
    if instance.problem.maximize:  # a prize out of reach would only blur the others
        prizes = terms.prizes * (2 * shortest_paths(costs, 0) <= terms.limit * NEARLY)
        terms = terms._replace(penalties=prizes, prizes=prizes)

    answer = _by_subsets(costs, terms, budget) if instance.size <= subsets.MAX_SIZE else None
    share = BY_HIGHS if answer is None else BY_TABLE
    if answer is None:
        known = safe_heuristic(iterated_search, polish)(instance, budget).solution
        answer = solve_by_cuts(costs, terms, known, budget)
    if answer.solution is None:
        return replace(answer, bound=None)

    cost, all_penalties = terms.cost(costs, answer.solution), terms.penalties.sum()
    if share == BY_HIGHS:
        total = cost + terms.penalties[terms.penalties <= cost].sum()
    else:
        total = cost if terms.toll else min(cost, terms.prizes[answer.solution].sum())
    if terms.toll:
        step = cost_step(costs)
        if share == BY_HIGHS or step == np.inf:  # penalties decide between tours of equal length
            step = min(step, typical(terms.penalties))
    else:
        step = typical(np.diff(np.unique(terms.prizes)))
    whole = is_whole(terms.penalties, costs) if terms.toll else is_whole(terms.prizes)
    if not resolves(share, total, step, whole):
        answer = unproved(answer, cost, share, total)
    if answer.bound is None or not instance.problem.maximize:
        return answer
    return replace(answer, bound=float(all_penalties * NEARLY - answer.bound))


def _by_subsets(costs: np.ndarray, terms: Terms, budget: Budget) -> Answer | None:
    """None if time runs out."""
    within_reach = 2 * shortest_paths(costs, 0) <= terms.limit * NEARLY
    customers = np.flatnonzero(within_reach)[1:]
    if len(customers) == 0:
        return Answer([], proved=True)
    lengths = subsets.trip_lengths(costs, customers, budget)
    if lengths is None:
        return None
    collected = subsets.subset_sums(terms.prizes[customers])
    valid = collected >= terms.quota
    valid[-1] = True
    choices = np.flatnonzero(valid & (lengths <= terms.limit) & (lengths < np.inf))
    if len(choices) == 0:
        return Answer(None, proved=True)
    # Each sum is made of its own terms: a difference of two would lose the small ones.
    cost = (
        terms.toll * lengths[choices]
        + subsets.subset_sums(terms.penalties[customers])[::-1][choices]
    )
    if not terms.toll and collected[choices].max() < cost.min():
        cost = -collected[choices]
    return Answer(subsets.shortest_trip(costs, customers, int(choices[cost.argmin()])), proved=True)
