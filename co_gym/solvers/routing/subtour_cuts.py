"""Exact tours by HiGHS, with subtours cut off as they appear.

Cuts are first added to the linear relaxation. Its reduced costs then rule out most edges, and the
integer model over the rest is solved until its answer is one cycle.
"""

from collections.abc import Iterable

import numpy as np

from ...support.kernels import PLAIN, kernel
from ...support.pauses import paused
from ..base import Answer, Budget
from ..milp import Model, Outcome, incidence
from .precision import BY_HIGHS, FineModel, is_whole, least_gain

TOLERANCE = 1e-6


def solve_by_cuts(costs: np.ndarray, known: list[int] | None, budget: Budget) -> Answer:
    """Prove the tour `known` optimal or find a better one, if there is any. Needs three cities or
    more. Roads that cost `inf` are left out."""
    size, directed = len(costs), bool((costs != costs.T).any())
    in_known, length = np.zeros((size, size), bool), np.inf
    if known is not None:
        in_known[known, np.roll(known, -1)] = True
        length = costs[in_known].sum()
    margin = least_gain(length, is_whole(costs))
    if not directed:
        in_known |= in_known.T
    allowed = in_known | (costs < length - size * costs.min()) & ~np.eye(size, dtype=bool)
    ends = np.argwhere(allowed if directed else np.triu(allowed))
    if budget.spent or len(ends) == 0:
        return Answer(known)

    model, cuts, bound = _model(costs, length, ends, directed, []), [], None
    while True:
        outcome = model.solve(budget)
        if not outcome.proved or outcome.values is None or outcome.bound is None:
            return stopped(outcome, known, bound)
        bound = outcome.bound
        if bound >= length - margin:
            return Answer(known, proved=True)
        violated = _weak_cuts(ends, outcome.values, size)
        if not violated:
            break
        cuts += violated
        _add_cuts(model, ends, violated)

    start = in_known[ends[:, 0], ends[:, 1]]
    useful = start | (bound + model.reduced_costs() <= length + TOLERANCE * abs(length))
    ends, start = ends[useful], start[useful]
    model = _model(costs, length, ends, directed, cuts)
    model.make_integer()
    while True:
        outcome = model.solve(budget, None if known is None else start)
        if outcome.bound is not None:
            bound = max(bound, min(outcome.bound, length))
        if outcome.values is None:
            return stopped(outcome, known, bound)
        cycles = _cycles(ends[outcome.values > 0.5], size, directed)
        if len(cycles) == 1 and costs[cycles[0], np.roll(cycles[0], -1)].sum() < length:
            known = cycles[0]
        if not outcome.proved:
            return stopped(outcome, known, bound)
        if len(cycles) == 1:
            return Answer(known, True, bound)
        _add_cuts(model, ends, [np.isin(np.arange(size), cycle) for cycle in cycles])


def stopped(outcome: Outcome, known: list[int] | None, bound: float | None) -> Answer:
    """The answer once HiGHS has given up, or has proved that there is no tour."""
    infeasible = known is None and outcome.proved and outcome.values is None
    if bound is not None:
        bound -= BY_HIGHS * abs(bound)
    return Answer(known, infeasible, bound, reason=outcome.reason)


def _model(
    costs: np.ndarray, length: float, ends: np.ndarray, directed: bool, cuts: list[np.ndarray]
) -> Model:
    size = len(costs)
    model = FineModel(costs[ends[:, 0], ends[:, 1]], abs(length))
    if directed:
        model.add_rows(incidence(ends + np.array([0, size]), 2 * size).T, 1, 1)
    else:
        model.add_rows(incidence(ends, size).T, 2, 2)
    _add_cuts(model, ends, cuts)
    return model


def _add_cuts(model: Model, ends: np.ndarray, cuts: Iterable[np.ndarray]) -> None:
    """A set of k cities, given as a mask, may hold at most k - 1 of the tour's edges."""
    for inside in cuts:
        smaller = inside if 2 * inside.sum() <= len(inside) else ~inside
        within = np.flatnonzero(smaller[ends[:, 0]] & smaller[ends[:, 1]])
        model.add_rows(incidence(within[None], len(ends)), upper=smaller.sum() - 1)


def _weak_cuts(ends: np.ndarray, values: np.ndarray, size: int) -> list[np.ndarray]:
    """Sets of cities that the fractional tour enters and leaves less than twice in all."""
    with paused():
        from scipy.sparse.csgraph import connected_components
    flow = np.zeros((size, size))
    flow[ends[:, 0], ends[:, 1]] = values
    flow = flow + flow.T
    count, component = connected_components(flow > TOLERANCE, directed=False)
    if count > 1:
        return [component == index for index in range(count)]
    cuts, merged, attachment = np.zeros((size, size), bool), np.zeros(size, bool), np.empty(size)
    count = _stoer_wagner(flow, 2 - 1e-3, cuts, np.arange(size), merged, attachment)
    return list(cuts[:count])


@kernel(**PLAIN)
def _stoer_wagner(
    flow: np.ndarray, limit: float, cuts: np.ndarray, group: np.ndarray, merged: np.ndarray,
    attachment: np.ndarray,
) -> int:  # fmt: skip
    """Write each phase's cut that is lighter than `limit` into a row of `cuts`, and return their
    number. The minimum cut is among them."""
    size, count = len(flow), 0
    for remaining in range(size, 1, -1):
        for city in range(size):
            attachment[city] = -np.inf if merged[city] else 0.0
        previous = last = tightest = 0
        weight = 0.0
        for _ in range(remaining):
            previous, last = last, tightest
            weight, attachment[last] = attachment[last], -np.inf
            most = -np.inf
            for city in range(size):
                attachment[city] = tie = attachment[city] + flow[last, city]
                if tie > most:
                    tightest, most = city, tie
        for city in range(size):
            cuts[count, city] = group[city] == last
            group[city] = previous if group[city] == last else group[city]
            flow[city, previous] = flow[previous, city] = flow[previous, city] + flow[last, city]
        merged[last] = True
        count += weight < limit
    return count


def _cycles(chosen: np.ndarray, size: int, directed: bool) -> list[list[int]]:
    onward: list[list[int]] = [[] for _ in range(size)]
    for a, b in chosen.tolist():
        onward[a].append(b)
        if not directed:
            onward[b].append(a)
    cycles, seen = [], set()
    for start in range(size):
        cycle, choices = [], [start]
        while unseen := [city for city in choices if city not in seen]:
            cycle.append(unseen[0])
            seen.add(unseen[0])
            choices = onward[unseen[0]]
        if cycle:
            cycles.append(cycle)
    return cycles
