"""Exact tours through a choice of customers, by HiGHS, with subtours cut off as they appear.

The columns are one for each place (is it visited?) and then one for each edge. As in
`subtour_cuts`, the linear relaxation is cut first, and its reduced costs rule out most edges.
"""

import numpy as np

from ..base import Answer, Budget
from ..milp import Model, incidence
from .prize_terms import Terms

TOLERANCE = 1e-6
FLOW_UNIT = 10**6
"""SciPy's maximum flow takes whole numbers."""

Cut = tuple[np.ndarray, int]
"""A mask of places without the depot, and one of them whose visit needs two edges out of it."""


def solve_by_cuts(costs: np.ndarray, terms: Terms, known: list[int], budget: Budget) -> Answer:
    """Prove the tour `known` optimal or find a better one. The bound is on the cost of `terms`."""
    places, offset = len(costs), terms.penalties.sum()
    fits = costs[0][:, None] + costs + costs[0] <= terms.limit
    ends = np.argwhere(np.triu(fits, 1))
    cost = _cost(costs, terms, known)
    # A better tour is cheaper by at least this: a whole unit, if all amounts are whole.
    whole = not (terms.penalties % 1).any() and not (terms.toll * costs % 1).any()
    margin = 1 - 1e-3 if whole else 1e-9 * cost
    if cost == 0 or len(ends) == 0:
        return Answer(known, True, cost)

    model, bound = _model(costs, terms, ends), 0.0
    while True:
        outcome = model.solve(budget)
        if not outcome.proved or outcome.values is None or outcome.bound is None:
            return Answer(known, bound=bound)
        bound = max(bound, offset + outcome.bound)
        if bound > cost - margin:
            return Answer(known, True, cost)
        if not (cuts := _weak_cuts(ends, outcome.values, places)):
            break
        _add_cuts(model, ends, cuts)

    start = _point(ends, known, places)
    too_dear = bound + model.reduced_costs() > cost + TOLERANCE * (cost + offset)
    useless = np.flatnonzero(too_dear & (start == 0) & (outcome.values < TOLERANCE))
    zeros = np.zeros(len(useless))
    model.highs.changeColsBounds(len(useless), useless.astype(np.int32), zeros, zeros)
    model.make_integer()
    while True:
        outcome = model.solve(budget, start)
        if outcome.bound is not None:
            bound = max(bound, min(offset + outcome.bound, cost))
        if outcome.values is None:
            return Answer(known, bound=bound)
        point = outcome.values.round()
        tour = _depot_tour(ends[point[places:] > 0], places)
        if (found := _cost(costs, terms, tour)) < cost:
            known, cost, start = tour, found, _point(ends, tour, places)
        cuts = _weak_cuts(ends, point, places, every_member=True)
        if bound > cost - margin or (outcome.proved and not cuts and found < np.inf):
            return Answer(known, True, cost)
        if not outcome.proved:
            return Answer(known, bound=bound)
        if cuts:
            _add_cuts(model, ends, cuts)
        else:  # the tour misses the limit or the quota by less than HiGHS's tolerance
            used = places + np.flatnonzero(point[places:])
            model.add_rows(incidence(used[None], model.count), upper=point[used].sum() - 1)


def _cost(costs: np.ndarray, terms: Terms, tour: list[int]) -> float:
    """Infinite if the tour is not valid."""
    length = costs[[0, *tour], [*tour, 0]].sum()
    short = terms.prizes[tour].sum() < terms.quota and len(tour) < len(costs) - 1
    if short or length > terms.limit:
        return np.inf
    return float(terms.toll * length + np.delete(terms.penalties, [0, *tour]).sum())


def _model(costs: np.ndarray, terms: Terms, ends: np.ndarray) -> Model:
    from scipy.sparse import eye_array, hstack

    places, lengths = len(costs), costs[ends[:, 0], ends[:, 1]]
    # A tour through one customer uses its edge twice.
    upper = np.append(np.ones(places), 1 + (ends[:, 0] == 0))
    lower = np.append(np.full(places, float(terms.quota == np.inf)), np.zeros(len(ends)))
    model = Model(np.append(-terms.penalties, terms.toll * lengths), lower, upper)
    model.skip_heuristics()
    model.add_rows(hstack([-2 * eye_array(places), incidence(ends, places).T]), 0, 0)
    # Both rows are scaled to 1, since HiGHS's tolerances are absolute.
    if 0 < terms.limit < np.inf:
        model.add_rows(np.append(np.zeros(places), lengths / terms.limit)[None], upper=1)
    if 0 < terms.quota < np.inf:
        shares = np.minimum(terms.prizes, terms.quota) / terms.quota
        model.add_rows(np.append(shares, np.zeros(len(ends)))[None], lower=1)
    return model


def _add_cuts(model: Model, ends: np.ndarray, cuts: list[Cut]) -> None:
    """By the degrees, a cut is a limit on the edges within either side; the smaller is used."""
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
