"""Solvers for SDVRP. Routes without splits are valid too, so each starts from a CVRP solution, and
splits deliveries where that is shorter."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...problem import Instance, Solution
from ...problems.routing.cvrp import Routes
from ...problems.routing.cycles import starting_at
from ...problems.routing.distances import distance
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import QUICK_SIZE, is_set, watched
from . import directed_search, lin_kernighan, route_search
from .finishing import within_limits
from .safeguards import Run
from .savings import is_directed

LONGEST_CHAIN = 200
"""The most customers on a chain of routes that are joined by split deliveries."""
SEARCH_SHARE = 0.85
"""Of the time, for the routes without splits."""


def with_splits(run: Run) -> Run:
    """An SDVRP solver from a CVRP one."""

    def solve(instance: Instance, budget: Budget) -> Answer:
        routes = run(instance, budget.share(SEARCH_SHARE)).solution
        assert routes is not None
        return Answer(_split(instance, routes, budget))

    return solve


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    demands, limit = instance.data.demands, float(instance.data.limit)
    whole: Routes = []
    seen = set()
    for route in solution:
        room = -1.0
        for customer in (one for one in route if one not in seen):
            if demands[customer] > room:
                whole.append([])
                room = limit
            whole[-1].append(customer)
            room -= demands[customer]
            seen.add(customer)
    return _split(
        instance, route_search.polish(instance, whole, budget.share(SEARCH_SHARE)), budget
    )


def _split(instance: Instance, routes: Routes, budget: Budget) -> Routes:
    """The best of `routes` and of cutting up a tour: theirs end to end, or a short one."""
    found = [within_limits(instance, routes)]
    order = [customer for route in routes for customer in route]
    for shortened in (False, True):
        if shortened and not budget.spent:
            search = directed_search if is_directed(instance) else lin_kernighan
            as_tour = replace(instance, size=instance.size + 1)
            order = starting_at(search.polish(as_tour, [0, *order], budget.at_most()), 0)[1:]
        for way in (1, -1):
            if instance.size <= QUICK_SIZE or not budget.spent:
                found.append(within_limits(instance, _cut(instance, order[::way], budget)))
    return (
        min(found, key=lambda one: instance.problem.check(instance, one)) if found[1:] else found[0]
    )


def _cut(instance: Instance, order: list[int], budget: Budget) -> Routes:
    data, capacity = instance.data, float(instance.data.capacity)
    crumb = float(data.limit) - capacity
    starts = watched(
        budget, instance.size, _chain_starts, int(data.metric), data.geometry, data.demands,
        capacity, crumb, np.array(order),
    )  # fmt: skip
    ends = [len(order)]
    while ends[-1]:
        ends.append(starts[ends[-1]])
    routes: Routes = []
    for first, stop in pairwise(reversed(ends)):
        routes.append([])
        room = capacity
        for customer in order[first:stop]:
            routes[-1].append(customer)
            if data.demands[customer] > room + crumb:
                routes.append([customer])
                room += capacity
            room -= data.demands[customer]
    return routes


@kernel(nogil=True)
def _chain_starts(
    metric: int, geometry: np.ndarray, demands: np.ndarray, capacity: float, crumb: float,
    order: np.ndarray, halt: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """For each prefix of `order`, where the last chain of its shortest solution starts. Along a
    chain, a vehicle that runs out at a customer reloads and comes back to it."""
    least, starts = np.full(len(order) + 1, np.inf), np.zeros(len(order) + 1, np.int64)
    least[0] = 0.0
    for first in range(len(order)):
        length, room, here = least[first], capacity, 0
        longest = 1 if is_set(halt) else LONGEST_CHAIN
        for last in range(first, min(first + longest, len(order))):
            customer = order[last]
            home = distance(metric, geometry, customer, 0)
            length += distance(metric, geometry, here, customer)
            if room <= crumb and demands[customer] > 0:
                break
            if demands[customer] > room + crumb:
                length += home + distance(metric, geometry, 0, customer)
                room += capacity
            room, here = room - demands[customer], customer
            if length + home < least[last + 1]:
                least[last + 1], starts[last + 1] = length + home, first
    return starts
