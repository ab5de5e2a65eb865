"""The exact solver of OP and PCTSP: every subset of customers while those fit, then HiGHS."""

import numpy as np

from ...problem import Instance
from ...problems.routing.distances import distance_matrix
from ..base import Answer, Budget
from . import subsets
from .prize_cuts import solve_by_cuts
from .prize_search import search
from .prize_terms import Terms, terms_of

MAX_SIZE = 300


def exact_prizes(instance: Instance, budget: Budget) -> Answer:
    costs, terms = (
        distance_matrix(int(instance.data.metric), instance.data.geometry),
        terms_of(instance),
    )
    if (
        instance.size <= subsets.MAX_SIZE
        and (tour := _by_subsets(costs, terms, budget)) is not None
    ):
        return Answer(tour, proved=True)
    answer = solve_by_cuts(costs, terms, search(instance, terms, [], budget), budget)
    assert answer.bound is not None
    bound = terms.penalties.sum() - answer.bound if instance.problem.maximize else answer.bound
    return Answer(answer.solution, answer.proved, float(bound))


def _by_subsets(costs: np.ndarray, terms: Terms, budget: Budget) -> list[int] | None:
    """An optimal tour, or None if time runs out."""
    customers = np.flatnonzero(2 * costs[0] <= terms.limit)[1:]
    if len(customers) == 0:
        return []
    lengths = subsets.trip_lengths(costs, customers, budget)
    if lengths is None:
        return None
    valid = subsets.subset_sums(terms.prizes[customers]) >= terms.quota
    valid[-1] = True
    valid &= lengths <= terms.limit
    cost = terms.toll * lengths - subsets.subset_sums(terms.penalties[customers])
    return subsets.shortest_trip(costs, customers, int(np.where(valid, cost, np.inf).argmin()))
