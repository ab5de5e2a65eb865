"""The heaviest independent set or clique, proved: each is the other in the complement graph.

Enumeration wins on small graphs and where many pairs of nodes clash, and HiGHS where few do.
"""

import math

import numpy as np

from ...problem import Instance
from ...problems.graphs.graph import edge_list
from ..base import Answer, Budget
from ..bounds import whole_below
from ..milp import Model, incidence
from .clique_enumeration import heaviest_clique
from .set_search import anneal, as_list, maximal

ENUMERATION_SIZE = 150
TRIAL_WORK = 30_000_000
"""Enumeration is tried first on a small sparse graph, but odd cycles can defeat its bounds."""
FEW_CLASHES = 0.08
"""As a share of all pairs of nodes."""
MAX_COMPLEMENT_SIZE = 2000
MAX_HIGHS_SIZE = 20_000


def heaviest_set(instance: Instance, start: np.ndarray, joined: bool, budget: Budget) -> Answer:
    size, weights, (ends, _) = instance.size, instance.data.node_weights, edge_list(instance)
    known = anneal(instance, start, joined, budget.share(0.5))
    density = len(ends) / max(size * (size - 1) // 2, 1)
    clashes = 1 - density if joined else density
    many = joined if size > MAX_COMPLEMENT_SIZE else clashes > FEW_CLASHES
    bound: float | None = math.inf
    if many or size <= ENUMERATION_SIZE:
        fitting = ends if joined else _complement(ends, size)
        work = math.inf if many else TRIAL_WORK
        known, bound = heaviest_clique(fitting, weights, known, budget, work)
    if bound is not None and not many:
        clashing = _complement(ends, size) if joined else ends
        known, bound = _by_highs(clashing, weights, known, budget)
    solution = as_list(maximal(instance, known, joined))
    return Answer(solution, bound is None, None if bound is None else whole_below(bound, weights))


def _complement(ends: np.ndarray, size: int) -> np.ndarray:
    apart = np.triu(np.ones((size, size), np.bool_), 1)
    apart[ends[:, 0], ends[:, 1]] = False
    return np.argwhere(apart)


def _by_highs(
    clashes: np.ndarray, weights: np.ndarray, known: np.ndarray, budget: Budget
) -> tuple[np.ndarray, float | None]:
    """The best independent set (n,), and a bound if it is not proved."""
    model = Model(weights)  # of the nodes left out, so that one huge weight does not blur the sum
    model.add_rows(incidence(clashes, len(weights)), lower=1)
    model.make_integer()
    outcome = model.solve(budget, ~known)
    if outcome.values is not None and weights @ (outcome.values > 0.5) < weights @ ~known:
        known = outcome.values < 0.5
    if outcome.proved:
        return known, None
    # Share each node's weight among its edges: every edge loses at least its smaller share.
    shares = weights / np.maximum(np.bincount(clashes.ravel(), minlength=len(weights)), 1)
    bound = float(weights.sum() - shares[clashes].min(axis=1).sum())
    return known, bound if outcome.bound is None else min(bound, weights.sum() - outcome.bound)
