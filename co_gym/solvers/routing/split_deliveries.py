"""Solvers for SDVRP. Routes without splits are valid too, so each starts from a CVRP solution, and
splits deliveries where that is shorter."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ...problem import Instance, Solution
from ...problems.routing.cvrp import Routes
from ...problems.routing.cycles import starting_at
from ...problems.routing.distances import distance
from ...support.kernels import kernel
from ..base import Answer, Budget
from . import directed_search, local_search, route_search
from .savings import is_directed

LONGEST_CHAIN = 200
"""The most customers on a chain of routes that are joined by split deliveries."""

Run = Callable[[Instance, Budget], Answer]


def with_splits(run: Run) -> Run:
    """An SDVRP solver from a CVRP one."""

    def solve(instance: Instance, budget: Budget) -> Answer:
        routes = run(instance, budget).solution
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
    searched = _split(instance, route_search.polish(instance, whole, budget), budget)
    return min(solution, searched, key=partial(instance.problem.check, instance))


def _split(instance: Instance, routes: Routes, budget: Budget) -> Routes:
    """The best of `routes` and of cutting up a tour: theirs end to end, or a short one."""
    chained = [customer for route in routes for customer in route]
    search = directed_search if is_directed(instance) else local_search
    as_tour = replace(instance, size=instance.size + 1)
    tour = search.polish(as_tour, [0, *chained], budget.at_most())
    short = starting_at(tour, 0)[1:]
    cut = [_cut(instance, order[::way]) for order in (chained, short) for way in (1, -1)]
    return min(routes, *cut, key=partial(instance.problem.check, instance))


def _cut(instance: Instance, order: list[int]) -> Routes:
    data, capacity = instance.data, float(instance.data.capacity)
    crumb = float(data.limit) - capacity
    starts = _chain_starts(
        int(data.metric), data.geometry, data.demands, capacity, crumb, np.array(order)
    )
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
    order: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """For each prefix of `order`, where the last chain of its shortest solution starts. Along a
    chain, a vehicle that runs out at a customer reloads and comes back to it."""
    least, starts = np.full(len(order) + 1, np.inf), np.zeros(len(order) + 1, np.int64)
    least[0] = 0.0
    for first in range(len(order)):
        length, room, here = least[first], capacity, 0
        for last in range(first, min(first + LONGEST_CHAIN, len(order))):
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
