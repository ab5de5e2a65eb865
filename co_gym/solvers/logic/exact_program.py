"""Integer programs by HiGHS, whose answers count only once they are rounded and checked."""

import math

import numpy as np

from ...problem import Instance, Solution
from ...problems.logic.bipartite import sparse_matrix
from ...problems.logic.integer_program import values_of
from ..base import Answer, Budget
from ..milp import Model
from .program_search import feasible, tabu_search

TOLERANCES = (1e-6, 1e-10)
"""HiGHS's default, then its tightest. With the first it may take 1e-7 for zero, which a large
coefficient turns into a broken row."""


def exact(instance: Instance, budget: Budget) -> Answer:
    known = tabu_search(instance, budget.share(0.25))
    if known.proved:
        return known
    data, best, bound = instance.data, known.solution, None
    losses = -data.sense * data.costs

    def loss(solution: Solution | None) -> float:
        return math.inf if solution is None else float(losses @ values_of(instance, solution))

    for tolerance in TOLERANCES:
        model = Model(losses, data.lower, data.upper)
        model.highs.setOptionValue("mip_feasibility_tolerance", tolerance)
        model.add_rows(sparse_matrix(instance), data.row_lower, data.row_upper)
        model.make_integer()
        outcome = model.solve(budget, None if best is None else values_of(instance, best))
        best = min(feasible(instance, outcome.values), best, key=loss)
        if outcome.proved and outcome.values is None and best is None:
            return Answer(None, proved=True)
        if outcome.bound is not None:
            whole = not (losses % 1).any()
            error = 1e-6 if whole else 1e-9 * np.abs(losses).max()
            error += 1e-12 * abs(outcome.bound)
            least = math.ceil(outcome.bound - error) if whole else outcome.bound
            if outcome.proved and abs(loss(best) - least) <= error:
                return Answer(best, proved=True)
            if least <= loss(best):
                bound = float(data.offset - data.sense * least)
        if not outcome.proved:
            break
    return Answer(best, bound=bound)
