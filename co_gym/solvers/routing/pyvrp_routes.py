"""CVRP by PyVRP, which is an optional extra."""

from dataclasses import dataclass

import numpy as np

from ...problem import Instance
from ...problems.routing.cvrp import checked_routes
from ...problems.routing.distances import distance_matrix
from ...problems.routing.roads import GAP, longest_ordinary
from ...support.extras import missing_extra
from ..base import Answer, Budget, Classical, Request
from .route_search import savings_search

MAX_SIZE = 2000
PATIENCE_PER_CUSTOMER = 100
"""The search ends after this many iterations a customer without a better solution."""
RESOLUTION = 1e7
"""PyVRP takes whole numbers, so real ones are scaled until the largest ordinary one is this."""


@dataclass(frozen=True)
class NeedsPyVRP(Classical):
    def refuse(self, instance: Instance, request: Request) -> str | None:
        return missing_extra("pyvrp") or super().refuse(instance, request)


def pyvrp_routes(instance: Instance, budget: Budget) -> Answer:
    """It starts from our own heuristic's routes, so it has a valid answer however soon it stops."""
    import pyvrp
    from pyvrp.stop import NoImprovement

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

    class Penalties(pyvrp.PenaltyParams):
        """PyVRP starts the price of overloading halfway up its range, and lowers it slowly."""

        def midpoint_penalties(self, data: pyvrp.ProblemData) -> tuple[list[float], float, float]:
            return [price], price, price

    penalty = Penalties(min_penalty=1e-4 * price, max_penalty=100 * RESOLUTION)
    stalled = NoImprovement(PATIENCE_PER_CUSTOMER * instance.size)
    result = pyvrp.solve(
        model,
        lambda best_cost: stalled(best_cost) or budget.spent,
        seed=budget.seed,
        collect_stats=False,
        params=pyvrp.SolveParams(penalty=penalty),
        initial_solution=pyvrp.Solution(model, [[stop - 1 for stop in one] for one in known]),
    )
    if not result.is_feasible():
        return Answer(known)
    found = [[stop.idx + 1 for stop in one if stop.is_client()] for one in result.best.routes()]
    return Answer(min(known, found, key=lambda routes: checked_routes(instance, routes)[2]))
