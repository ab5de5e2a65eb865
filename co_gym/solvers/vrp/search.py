"""The heuristic and the polish of `vrp`: PyVRP's iterated local search."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ...problems.routing.distances import leg_lengths
from ..base import Answer, Budget
from ..routing.pyvrp_search import Routes, load_pyvrp, searched
from .insertion import first_routes, is_plan, serves_all
from .no_plan import shortage, stop_obstacle, too_few_vans
from .whole_numbers import NO_LIMIT, WholeDay, whole_day

SETUP_SECONDS = 1e-7
"""For each pair of places. Setting PyVRP up cannot be cut short, so with less time it is not."""
TOO_SHORT = "there was too little time for PyVRP, so this is the plan of the insertion rule"
MOST_ITERATIONS = 10_000
"""Of a search that was given no time limit."""
IMPROVING, REPAIRING = 30.0, 100.0
"""The penalties that a search starts with, as multiples of the day's prices. With mild ones, its
first few hundred iterations give no feasible plan."""
SHORTEST_HISTORY, USUAL_HISTORY, LONGEST_HISTORY = 15, 30, 300
"""The search accepts a plan that beats the one of so many iterations ago. A long history finds
better plans in the end, but settles slowly. The longest is PyVRP's own."""
HISTORY_A_SECOND = 600
"""Given a time limit, the history is this many iterations for each second that a stop gets."""
BETWEEN_UPDATES = 50
"""Iterations between changes to the penalties. PyVRP's 500 suit searches of many minutes."""
WAITING_WEIGHT = 0.2
"""PyVRP's own, for choosing neighbours where a unit of length takes a unit of time."""


def pyvrp_plan(instance: Instance, budget: Budget, tireless: bool = False) -> Answer:
    """It starts from the insertion rule's routes, and first brings them within the fleet.
    A `tireless` search goes on until time is up."""
    if why := stop_obstacle(instance):
        return Answer(None, proved=True, reason=why)
    why, fleet = shortage(instance)
    if why:  # all that is left to find is a fleet that would do
        budget = budget.at_most()
    routes: Routes | None = first_routes(instance, budget)
    assert routes is not None
    if _has_time(instance, budget):
        day = whole_day(instance, _vans_for(instance, routes))
        routes = _fitted(instance, day, routes, fleet, budget)
        if routes is not None and is_plan(instance, routes):
            return Answer(_improved(instance, day, routes, budget, tireless))
    elif is_plan(instance, routes):
        return Answer(routes, reason=TOO_SHORT)
    found = len(routes) if routes is not None and serves_all(instance, routes) else None
    return Answer(None, proved=bool(why), reason=too_few_vans(instance, why, found))


def polish(instance: Instance, routes: Solution, budget: Budget) -> Solution:
    routes = [list(route) for route in routes if len(route)]
    if not _has_time(instance, budget):
        return routes
    return _improved(instance, whole_day(instance, _vans_for(instance, routes)), routes, budget)


def _has_time(instance: Instance, budget: Budget) -> bool:
    return budget.left > SETUP_SECONDS * instance.size**2


def _useful_vans(instance: Instance, routes: Routes) -> int:
    """Room to split every route. Vans that stay idle only slow the search."""
    left_out = instance.size - sum(map(len, routes))
    return min(instance.size, 2 * len(routes) + left_out + 10)


def _vans_for(instance: Instance, routes: Routes) -> int:
    return int(min(instance.data.vehicles, _useful_vans(instance, routes)))


def _improved(
    instance: Instance, day: WholeDay, routes: Routes, budget: Budget, tireless: bool = False
) -> Routes:
    if not _has_time(instance, budget):
        return routes
    stop = (lambda _: budget.spent) if tireless else _stopping(instance.size, budget)
    vans, history = _vans_for(instance, routes), _history(instance.size, budget)
    found = _search(day, vans, routes, stop, budget.seed, IMPROVING, history)
    return min(routes, found or routes, key=lambda one: checked_length(instance, one))


def _history(size: int, budget: Budget) -> int:
    if not budget.chosen:
        return USUAL_HISTORY
    return int(np.clip(HISTORY_A_SECOND * budget.left / size, SHORTEST_HISTORY, LONGEST_HISTORY))


def _fitted(
    instance: Instance, day: WholeDay, routes: Routes, fleet: int, budget: Budget
) -> Routes | None:
    """Routes that serve every stop, with as few vans beyond the fleet as the search can reach."""
    if not serves_all(instance, routes):
        vans = _useful_vans(instance, routes)
        if (whole := _repaired(instance, day, routes, vans, budget)) is None:
            return None
        routes = whole
    bold = True  # it halves the excess, with little patience, until that first fails
    while len(routes) > fleet:
        fewer = math.ceil((len(routes) - fleet) / 2) if bold else 1
        turn = budget.share(0.25).at_most() if fewer > 1 else budget
        found = _repaired(instance, day, routes, len(routes) - fewer, turn)
        if found is None and fewer == 1:
            break
        routes, bold = found or routes, bold and found is not None
    return routes


def _repaired(
    instance: Instance, day: WholeDay, routes: Routes, vans: int, budget: Budget
) -> Routes | None:
    """The first valid routes for so many vans. The search starts from the fullest `routes`, with
    each other stop put after its nearest."""
    if not _has_time(instance, budget):
        return None
    data, start = instance.data, [list(one) for one in sorted(routes, key=len)[-vans:]] or [[1]]
    route_of = {place: route for route in start for place in route}
    placed = np.array(list(route_of))
    for place in np.setdiff1d(np.arange(1, instance.size + 1), placed).tolist():
        costs = leg_lengths(int(data.metric), data.geometry, placed, np.full_like(placed, place))
        route = route_of[nearest := int(placed[costs.argmin()])]
        route.insert(route.index(nearest) + 1, place)
    given_up = _stopping(instance.size, budget, effort=4)
    found = _search(
        day, vans, start, lambda cost: cost < NO_LIMIT or given_up(cost), budget.seed, REPAIRING
    )
    return found if found is not None and checked_length(instance, found) < np.inf else None


def _stopping(size: int, budget: Budget, effort: int = 1) -> Callable[[int], bool]:
    """Given a time limit, a search stops early only after long stalling. Given none, it stops after
    a number of iterations that depends on the seed alone."""
    patience = effort * (100 + 10 * size) + 10 * size**2 * budget.chosen
    stalled, done = load_pyvrp().stop.NoImprovement(patience), count()
    most = math.inf if budget.chosen else MOST_ITERATIONS
    return lambda cost: stalled(cost) or next(done) >= most or budget.spent


def _search(
    day: WholeDay, vans: int, start: Routes, stop: Callable[[int], bool], seed: int, harsh: float,
    history: int = LONGEST_HISTORY,
) -> Routes | None:  # fmt: skip
    pyvrp, ((load,), time, length) = load_pyvrp(), day.prices
    penalty = {
        "solutions_between_updates": BETWEEN_UPDATES,
        "min_penalty": min(1e-3 * min(load, time, length), day.max_penalty),
        "max_penalty": day.max_penalty,
    }
    return searched(
        day.with_vans(vans), start, stop, seed, ([harsh * load], harsh * time, harsh * length),
        penalty, neighbourhood=pyvrp.search.NeighbourhoodParams(WAITING_WEIGHT * time),
        ils=pyvrp.IteratedLocalSearchParams(history_length=history),
    )  # fmt: skip


def checked_length(instance: Instance, routes: Routes) -> float:
    """Whatever the fleet. It is inf if cutting prohibitive roads down has hidden a broken limit."""
    data = Arrays(**vars(instance.data) | {"vehicles": np.asarray(np.inf)})
    try:
        return instance.problem.check(replace(instance, data=data), routes)
    except InvalidSolution:
        return np.inf
