"""Online matching by re-solving the expected-value LP at each arrival.

The LP spreads the arrivals that are still expected over the free slots, for the most weight. A slot
holds one arrival, far too few for averages, so following the LP's own plan or its prices of slots
loses much. Its prices of types are better: they say what an arrival would earn elsewhere. A slot's
cost is then the value of holding it alone, for weights that are lowered by a share of those prices.
"""

import numpy as np

from ...problem import Instance
from ...problems.online.matching_costs import COST, outlook
from ..base import Budget, Classical
from ..milp import Model, incidence
from .matching_rules import STAGES, Following, Rule, best_surplus, greedy

MAX_PAIRS = 100_000
PRICE_SHARE = 0.5


def _resolving(instance: Instance, budget: Budget | None) -> Rule:
    from scipy.sparse import eye_array, hstack

    weights, rates, size = instance.data.weights, instance.data.rates, instance.size
    types, slots = np.nonzero(weights)
    if not (pairs := len(types)):
        return greedy(instance, budget)
    # The variables are the pairs, and then what is left over of each type and of each slot.
    rows, columns = np.arange(len(rates) + size, dtype=np.int32), np.arange(pairs, dtype=np.int32)
    unit = 1024.0 ** round(np.log2(weights.max()) / 10)  # HiGHS's tolerances are absolute
    model = Model(np.append(-weights[types, slots] / unit, np.zeros(len(rows))), upper=np.inf)
    ends = incidence(np.column_stack([types, len(rates) + slots]), len(rows))
    model.add_rows(hstack([ends.T, eye_array(len(rows))]), 0, 0)

    def rule(offered: np.ndarray, kind: int, free: np.ndarray, left: float) -> int:
        amounts, chances = np.append(rates * left, free), -np.expm1(-rates * left)
        model.highs.changeRowsBounds(len(rows), rows, amounts, amounts)
        # A pair is no likelier than that its type comes at all.
        model.highs.changeColsBounds(pairs, columns, np.zeros(pairs), chances[types])
        solved = model.solve(budget or Budget()).proved
        prices = unit * model.reduced_costs()[pairs : pairs + len(rates)] if solved else 0.0
        costs, alone = np.zeros(size), np.ones(1, np.bool_)
        for slot in np.flatnonzero(offered):
            own = (weights[:, slot] - PRICE_SHARE * prices).reshape(-1, 1)
            costs[slot] = outlook(own, rates, alone, left, STAGES, 1.0)[COST, 0]
        return best_surplus(offered, costs)

    return rule


def _too_many_pairs(instance: Instance) -> str | None:
    if (pairs := np.count_nonzero(instance.data.weights)) > MAX_PAIRS:
        return f"{pairs:,} pairs of a type and a slot fit, and the limit is {MAX_PAIRS:,}"
    return None


RESOLVING = Classical(Following(_resolving), refusal=_too_many_pairs)
