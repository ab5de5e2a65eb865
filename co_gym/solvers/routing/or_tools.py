"""TSP, ATSP and CVRP by the routing library of OR-Tools, which is an optional extra."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ...problem import Instance
from ...problems.routing.cvrp import Routes
from ...problems.routing.distances import distance_matrix
from ...support.extras import missing_extra
from ...support.pauses import paused
from ..base import Answer, Budget, Classical
from .construction import nearest_neighbour
from .savings import savings

MAX_SIZE = 2000
RESOLUTION = 1e9
"""OR-Tools takes whole numbers, so real ones are scaled until a typical sum of them is this."""


def needing_or_tools(run: Callable[[Instance, Budget], Answer]) -> Classical:
    return Classical(run, MAX_SIZE, refusal=lambda _: missing_extra("ortools"))


def or_tools_tour(instance: Instance, budget: Budget) -> Answer:
    tour = nearest_neighbour(instance, budget).solution
    assert tour is not None
    found = _improved(instance, [tour[1:]], budget)
    return Answer([0, *(city for route in found for city in route)])


def or_tools_routes(instance: Instance, budget: Budget) -> Answer:
    routes = savings(instance, budget).solution
    assert routes is not None
    demands = instance.data.demands
    capacity = min(float(instance.data.limit), demands.sum())
    if (demands % 1).any() or capacity > RESOLUTION:  # rounded up: what fits there fits here
        demands, capacity = np.ceil(demands / capacity * RESOLUTION), RESOLUTION
    loads = demands, int(capacity)
    return Answer(_improved(instance, [*routes, []], budget, loads))  # one spare vehicle


def _improved(
    instance: Instance,
    start: Routes,
    budget: Budget,
    loads: tuple[np.ndarray, int] | None = None,
) -> Routes:
    """Routes from place 0. Beginning at our own `start` leaves an answer however soon it stops."""
    with paused():
        from ortools.constraint_solver import pywrapcp, routing_enums_pb2
    known = [route for route in start if route]
    costs = distance_matrix(int(instance.data.metric), instance.data.geometry)
    costs -= costs.min()  # only a tour's can be negative, and every tour has as many legs
    stops = np.array([stop for route in known for stop in (0, *route)], np.int64)
    length = costs[stops, np.roll(stops, -1)].sum()
    if not length or budget.spent:
        return known
    # A leg longer than the whole start is useless, so a prohibitive road costs no precision.
    costs = np.rint(np.minimum(costs, 2 * length) / length * RESOLUTION).astype(np.int64)
    manager = pywrapcp.RoutingIndexManager(len(costs), len(start), 0)
    model = pywrapcp.RoutingModel(manager)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(costs.tolist()))
    if loads is not None:
        demands = model.RegisterUnaryTransitVector(loads[0].astype(np.int64).tolist())
        model.AddDimension(demands, 0, loads[1], True, "load")

    settings, ways = (
        pywrapcp.DefaultRoutingSearchParameters(),
        routing_enums_pb2.LocalSearchMetaheuristic,
    )
    settings.local_search_metaheuristic = (
        ways.GUIDED_LOCAL_SEARCH if budget.chosen else ways.GREEDY_DESCENT
    )
    settings.time_limit.FromMilliseconds(max(1, int(1000 * min(budget.left, 1e8))))
    model.CloseModelWithParameters(settings)
    indices = [[manager.NodeToIndex(place) for place in route] for route in start]
    first = model.ReadAssignmentFromRoutes(indices, True)
    best = first and _solve_interruptibly(model, first, settings)
    if not best:
        return known
    routes: Routes = [[] for _ in start]
    for vehicle, route in enumerate(routes):
        index = model.Start(vehicle)
        while not model.IsEnd(index := best.Value(model.NextVar(index))):
            route.append(manager.IndexToNode(index))
    return [route for route in routes if route]


def _solve_interruptibly(model: Any, first: Any, settings: Any) -> Any:
    """OR-Tools holds the GIL, so Ctrl-C is seen only while it calls back, and on another thread."""
    cancelled = False

    def poll() -> None:
        if cancelled:
            model.CancelSearch()

    model.AddAtSolutionCallback(poll)
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(model.SolveFromAssignmentWithParameters, first, settings).result()
        finally:
            cancelled = True
