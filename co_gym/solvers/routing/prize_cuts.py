"""Exact tours through a choice of customers, by HiGHS, with subtours cut off as they appear.

The columns are one for each place (is it visited?) and then one for each edge. As in
`subtour_cuts`, the linear relaxation is cut first, and its reduced costs rule out most edges.
"""

import numpy as np

from ...problems.routing.distances import MATRIX, cycle_length
from ...problems.routing.roads import shortest_paths
from ...support.pauses import paused
from ..base import Answer, Budget
from ..milp import Model, incidence
from .precision import FineModel, is_whole, least_gain
from .prize_terms import NEARLY, Terms
from .subtour_cuts import stopped

TOLERANCE = 1e-6
SLACK = 1e-5
FLOW_UNIT = 10**6
"""SciPy's maximum flow takes whole numbers."""

Cut = tuple[np.ndarray, int]
"""A mask of places without the depot, and one of them whose visit needs two edges out of it."""


def solve_by_cuts(
    costs: np.ndarray, terms: Terms, known: list[int] | None, budget: Budget
) -> Answer:
    """Prove the tour `known` optimal or find a better one, if there is any. The bound is on the
    cost of `terms`. Roads that cost `inf` are left out."""
    places, cost = len(costs), np.inf if known is None else _cost(costs, terms, known)
    if known is None and _cost(costs, terms, []) < np.inf:
        known, cost = [], _cost(costs, terms, [])
    # A road or a penalty that alone costs more than `known` is no choice, and would blur the rest.
    home = shortest_paths(costs, 0)
    fits = (home[:, None] + costs + home <= terms.limit * NEARLY) & (costs < np.inf)
    ends = np.argwhere(np.triu(fits & (costs <= cost) if terms.toll else fits, 1))
    required = (terms.penalties > cost) | (terms.quota == np.inf)
    penalties = np.where(required, 0, terms.penalties)
    offset = penalties.sum()
    whole = is_whole(terms.penalties) and (not terms.toll or is_whole(costs))
    if cost == 0 or len(ends) == 0:
        return Answer(known, True, cost)
    if budget.spent:
        return Answer(known, bound=0.0)

    def is_reached(bound: float) -> bool:
        return bound > cost - least_gain(cost, whole)

    model, bound = _model(costs, terms._replace(penalties=penalties), ends, required, cost), 0.0
    while True:
        outcome = model.solve(budget)
        if not outcome.proved or outcome.values is None or outcome.bound is None:
            return stopped(outcome, known, bound)
        bound = max(bound, offset + outcome.bound)
        if is_reached(bound):
            return Answer(known, True, cost)
        if not (cuts := _weak_cuts(ends, outcome.values, places)):
            break
        _add_cuts(model, ends, cuts)

    start = _point(ends, known or [], places)
    too_dear = bound + model.reduced_costs() > cost + TOLERANCE * (cost + offset)
    useless = np.flatnonzero(too_dear & (start == 0) & (outcome.values < TOLERANCE))
    zeros = np.zeros(len(useless))
    model.highs.changeColsBounds(len(useless), useless.astype(np.int32), zeros, zeros)
    model.make_integer()
    while True:
        outcome = model.solve(budget, None if known is None else start)
        if outcome.bound is not None:
            bound = max(bound, min(offset + outcome.bound, cost))
        if outcome.values is None:
            return stopped(outcome, known, bound)
        point = outcome.values.round()
        tour = _depot_tour(ends[point[places:] > 0], places)
        if (found := _cost(costs, terms, tour)) < cost:
            known, cost, start = tour, found, _point(ends, tour, places)
        cuts = _weak_cuts(ends, point, places, every_member=True)
        if is_reached(bound) or (outcome.proved and not cuts and found < np.inf):
            return Answer(known, True, cost)
        if not outcome.proved:
            return stopped(outcome, known, bound)
        if cuts:
            _add_cuts(model, ends, cuts)
        elif terms.toll:  # the tour just misses the quota, so it needs another customer
            model.add_rows(incidence(np.flatnonzero(point[:places] == 0)[None], model.count), 1)
        else:  # it is just too long
            used = places + np.flatnonzero(point[places:])
            model.add_rows(incidence(used[None], model.count), upper=point[used].sum() - 1)


def _cost(costs: np.ndarray, terms: Terms, tour: list[int]) -> float:
    """Infinite if the tour is not valid."""
    short = terms.prizes[tour].sum() < terms.quota and len(tour) < len(costs) - 1
    if short or cycle_length(MATRIX, costs, np.array([*tour, 0])) > terms.limit:
        return np.inf
    return terms.cost(costs, tour)


def _model(
    costs: np.ndarray, terms: Terms, ends: np.ndarray, required: np.ndarray, cost: float
) -> Model:
    with paused():
        from scipy.sparse import eye_array, hstack
    places, lengths = len(costs), costs[ends[:, 0], ends[:, 1]]
    # A tour through one customer uses its edge twice.
    upper = np.append(np.ones(places), 1 + (ends[:, 0] == 0))
    lower = np.append(required, np.zeros(len(ends)))
    prices = np.append(-terms.penalties, terms.toll * lengths)
    model = FineModel(prices, cost + terms.penalties.sum(), lower, upper)
    model.add_rows(hstack([-2 * eye_array(places), incidence(ends, places).T]), 0, 0)
    # Both rows are scaled to 1, since HiGHS's tolerances are absolute. They are also loosened, so
    # that no rounding can cut off a valid tour; one that is not valid is cut off when it appears.
    if 0 < terms.limit < np.inf:
        shares = lengths / terms.limit
        shares[shares < SLACK] = 0
        model.add_rows(np.append(np.zeros(places), shares)[None], upper=1 + SLACK)
    if 0 < terms.quota < np.inf:
        shares = np.clip(terms.prizes / terms.quota, SLACK * (terms.prizes > 0), 1)
        model.add_rows(np.append(shares, np.zeros(len(ends)))[None], lower=1 - SLACK)
    return model


def _add_cuts(model: Model, ends: np.ndarray, cuts: list[Cut]) -> None:
    """By the degrees, a cut is a limit on the edges within either side; the smaller is used."""
    with paused():
        from scipy.sparse import csr_array, vstack
    rows = []
    for inside, member in cuts:
        side = inside if 2 * inside.sum() <= len(inside) else ~inside
        row = np.append(-side.astype(float), side[ends[:, 0]] & side[ends[:, 1]])
        row[member] += 1
        rows.append(csr_array(row[None]))
    model.add_rows(vstack(rows), upper=0)


def _weak_cuts(
    ends: np.ndarray, values: np.ndarray, places: int, every_member: bool = False
) -> list[Cut]:
    """Cuts that the tour crosses less than twice as often as it visits a place behind them."""
    with paused():
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import breadth_first_order, maximum_flow
    visits, flow = values[:places], np.zeros((places, places), np.int32)
    flow[ends[:, 0], ends[:, 1]] = np.rint(values[places:] * FLOW_UNIT).clip(0)
    graph = csr_array(flow + flow.T)
    cuts, covered = [], np.zeros(places, bool)
    for member in (1 + np.argsort(-visits[1:], kind="stable")).tolist():
        if visits[member] < 1e-3 or (covered[member] and not every_member):
            continue
        most = maximum_flow(graph, member, 0)
        if most.flow_value < (2 * visits[member] - 1e-3) * FLOW_UNIT:
            reached = breadth_first_order((graph - most.flow) > 0, member)[0]
            covered[reached] = True
            cuts.append((np.isin(np.arange(places), reached), member))
    return cuts


def _point(ends: np.ndarray, tour: list[int], places: int) -> np.ndarray:
    """The columns' values for a tour."""
    visits, used = np.zeros(places), np.zeros((places, places))
    if tour:
        visits[[0, *tour]] = 1
        used[[0, *tour], [*tour, 0]] = 1
    return np.append(visits, (used + used.T)[ends[:, 0], ends[:, 1]])


def _depot_tour(chosen: np.ndarray, places: int) -> list[int]:
    """The customers on the depot's cycle among the chosen edges."""
    onward: list[set[int]] = [set() for _ in range(places)]
    for a, b in chosen.tolist():
        onward[a].add(b)
        onward[b].add(a)
    tour = [0]
    while unseen := onward[tour[-1]].difference(tour):
        tour.append(min(unseen))
    return tour[1:]
