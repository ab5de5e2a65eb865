"""The exact solver of CVRP: the cheapest way to divide the customers into round trips."""

import math

import numpy as np

from ...problem import Instance
from ...problems.routing.distances import distance_matrix
from ..base import Answer, Budget
from .precision import BY_TABLE, cost_step, is_whole, resolves, unproved
from .route_search import polish
from .safeguards import safe_heuristic
from .savings import savings
from .subsets import divided, shortest_trip, subset_sums, trip_lengths


def exact_routes(instance: Instance, budget: Budget) -> Answer:
    data = instance.data
    costs, limit = distance_matrix(int(data.metric), data.geometry), float(data.limit)
    # With the heavy customers first, more subsets are ruled out by their load.
    customers = 1 + np.argsort(-data.demands[1:], kind="stable")
    lengths = trip_lengths(costs, customers, budget)
    if lengths is None:
        return _unproved(instance, costs, budget)
    loads = subset_sums(data.demands[customers])
    lengths[loads > limit] = np.inf

    if (division := divided(lengths, loads, limit, budget)) is None:
        return _unproved(instance, costs, budget)
    least, first_route = division
    if least[-1] == np.inf:
        return Answer(None, proved=True)
    routes, left = [], len(loads) - 1
    while left:
        routes.append(shortest_trip(costs, customers, int(first_route[left])))
        left ^= int(first_route[left])
    answer = Answer(routes, proved=True)
    if resolves(BY_TABLE, least[-1], cost_step(costs), is_whole(costs)):
        return answer
    return unproved(answer, least[-1], BY_TABLE, least[-1])


def _unproved(instance: Instance, costs: np.ndarray, budget: Budget) -> Answer:
    """Each customer is reached once, and the depot at least once for each full load."""
    arrivals = (costs + np.diag(np.full(len(costs), np.inf))).min(axis=0)
    loads = max(1, math.ceil(instance.data.demands.sum() / instance.data.limit - 1e-9))
    bound = float(arrivals[1:].sum() + loads * arrivals[0]) * (1 - 10 * BY_TABLE)
    return Answer(safe_heuristic(savings, polish)(instance, budget).solution, bound=bound)
