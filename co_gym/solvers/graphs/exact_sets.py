"""The heaviest independent set or clique, proved: each is the other in the complement graph.

Enumeration wins on small graphs and where many pairs of nodes clash, and HiGHS where few do.
"""

import math

import numpy as np

from ...problem import Instance
from ...problems.graphs.graph import edge_list
from ..base import Answer, Budget
from ..bounds import TOO_FINE, can_prove, rounding_blur, whole_below
from ..milp import incidence
from ..proofs import CheckedModel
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
    reason, by_highs = "", not many
    if many or size <= ENUMERATION_SIZE:
        fitting = ends if joined else _complement(ends, size)
        work = math.inf if many else TRIAL_WORK
        known, bound = heaviest_clique(fitting, weights, known, budget, work)
        # The sums that decide the search are those near the best set's weight.
        heaviest = float(weights[known].sum())
        blur = rounding_blur(weights, heaviest) * min(1, (known.sum() + 1) / size)
        if bound is None and not can_prove(weights, blur):
            bound, reason, by_highs = heaviest, TOO_FINE, not joined or not many
    if bound is not None and by_highs:
        clashing = _complement(ends, size) if joined else ends
        known, bound, trouble = _by_highs(clashing, weights, known, budget)
        reason = trouble or reason
    solution = as_list(maximal(instance, known, joined))
    if bound is None:
        return Answer(solution, proved=True)
    return Answer(solution, bound=whole_below(bound, weights), reason=reason)


def _complement(ends: np.ndarray, size: int) -> np.ndarray:
    apart = np.triu(np.ones((size, size), np.bool_), 1)
    apart[ends[:, 0], ends[:, 1]] = False
    return np.argwhere(apart)


def _by_highs(
    clashes: np.ndarray, weights: np.ndarray, known: np.ndarray, budget: Budget
) -> tuple[np.ndarray, float | None, str]:
    """The best independent set (n,) and, if it is not proved, a bound and any reason."""
    model = CheckedModel(weights)  # of the nodes left out
    model.add_rows(incidence(clashes, len(weights)), lower=1)
    model.make_integer()
    outcome = model.solve(budget, ~known)
    assert outcome.values is not None  # it had a start
    known = outcome.values == 0
    if outcome.proved:
        return known, None, ""
    # Share each node's weight among its edges: every edge loses at least its smaller share.
    shares = weights / np.maximum(np.bincount(clashes.ravel(), minlength=len(weights)), 1)
    lost = max(float(shares[clashes].min(axis=1).sum()) * (1 - 1e-14), outcome.bound or 0.0)
    return known, float(weights.sum()) - lost, outcome.reason
