"""CVRP by PyVRP."""

import numpy as np

from ...problem import Instance
from ...problems.routing.cvrp import checked_routes
from ...problems.routing.distances import distance_matrix
from ...problems.routing.roads import GAP, longest_ordinary
from ..base import Answer, Budget
from .pyvrp_search import RESOLUTION, load_pyvrp, searched
from .route_search import savings_search

MAX_SIZE = 2000
PATIENCE_PER_CUSTOMER = 100
"""The search ends after this many iterations a customer without a better solution."""


def pyvrp_routes(instance: Instance, budget: Budget) -> Answer:
    """It starts from our own heuristic's routes, so it has a valid answer however soon it stops."""
    pyvrp = load_pyvrp()
    data, known = instance.data, savings_search(instance, budget).solution
    assert known is not None
    if budget.spent:
        return Answer(known)
    costs, demands = distance_matrix(int(data.metric), data.geometry), data.demands
    capacity = min(float(data.limit), demands.sum())
    if budget.spent or not costs.any():
        return Answer(known)
    # Prohibitive roads are cut down, or the others would round to nothing beside them.
    stops = np.array([stop for route in known for stop in (0, *route)])
    unit = max(longest_ordinary(costs), costs[stops, np.roll(stops, -1)].max() / GAP)
    costs = np.rint(np.minimum(costs / unit, GAP) * RESOLUTION).astype(np.int64)
    if (demands % 1).any() or capacity > RESOLUTION:  # rounded up: what fits there fits here
        demands, capacity = np.ceil(demands / capacity * RESOLUTION), RESOLUTION
    model = pyvrp.ProblemData(
        locations=[pyvrp.Location(0, 0) for _ in costs],
        clients=[pyvrp.Client(row, [int(demands[row])]) for row in range(1, len(costs))],
        depots=[pyvrp.Depot(0)],
        vehicle_types=[pyvrp.VehicleType(instance.size, [int(capacity)])],
        distance_matrices=[costs],
        duration_matrices=[np.zeros_like(costs)],
    )
    price = RESOLUTION / max(demands.max(), 1)
    stalled = pyvrp.stop.NoImprovement(PATIENCE_PER_CUSTOMER * instance.size)
    found = searched(
        model, known, lambda best_cost: stalled(best_cost) or budget.spent, budget.seed,
        ([price], price, price), {"min_penalty": 1e-4 * price, "max_penalty": 100 * RESOLUTION},
    )  # fmt: skip
    return Answer(
        min(known, found or known, key=lambda routes: checked_routes(instance, routes)[2])
    )
