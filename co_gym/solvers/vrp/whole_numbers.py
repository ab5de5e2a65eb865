"""A day in PyVRP's whole numbers.

Lengths, times and loads each get a scale of their own. Amounts are rounded up and limits down, so
what is feasible there passes our checker. Whole numbers and those of a few decimals stay exact, so
a plan that just meets a limit is not lost.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from ...problems.routing.roads import longest_ordinary
from ..routing.pyvrp_search import RESOLUTION, Prices, load_pyvrp
from .network import close_backhaul_roads, is_timed, plain_costs, with_ends

SNAP = 1e-14
"""A product within this share of a whole number is that number. The checker allows far more."""
COARSEST = 1e11
"""Numbers may be scaled up to this, if that keeps their hundredths."""
LONGEST_ROAD = 1e4
"""Prohibitive roads are cut down to so many ordinary ones, or those would round to nothing."""
LARGEST = 2.0**44
"""PyVRP's `MAX_VALUE`."""
NO_LIMIT = 2**63 - 1
ROOM = 2.0**61
"""PyVRP multiplies each excess by its penalty, and adds the three up in 64 bits unchecked."""
PARTS = 7 * 9
"""A scale is this times a power of ten, which also keeps exact the seconds of a minute, and the
minutes that a kilometre takes at the usual speeds."""


@dataclass(frozen=True)
class WholeDay:
    model: Any
    """A `pyvrp.ProblemData` with one type of vehicle."""
    prices: Prices
    """What a unit of each excess is worth in length, roughly."""
    max_penalty: float

    def with_vans(self, vans: int) -> Any:
        if vans == self.model.num_vehicles:
            return self.model
        return self.model.replace(vehicle_types=[self.model.vehicle_type(0).replace(vans)])


def whole_day(instance: Instance, vans: int) -> WholeDay:
    pyvrp, data, count = load_pyvrp(), instance.data, instance.size + 1
    costs = plain_costs(data)
    longest = longest_ordinary(costs) or 1.0
    slowest = longest_ordinary(data.times) if hasattr(data, "times") else longest * float(data.pace)
    costs, times = with_ends(data, costs)
    close_backhaul_roads(data, costs)

    per_length = _scale(longest)
    road = longest * per_length
    distances, max_distance = _distances(costs, float(data.max_length), per_length, road)
    step = max(slowest, data.service.max()) or 1.0
    per_time = _scale(max(step, data.opens.max() / 100))
    durations, opens, closes, service, shift = _times(data, times, per_time)
    loads, capacity = _loads(data)
    model = pyvrp.ProblemData(
        locations=[pyvrp.Location(0, 0)] * count,
        clients=[
            pyvrp.Client(
                place,
                delivery=[0 if data.collects[place] else loads[place]],
                pickup=[loads[place] if data.collects[place] else 0],
                service_duration=service[place],
                tw_early=opens[place],
                tw_late=closes[place],
            )
            for place in range(1, count)
        ],
        depots=[pyvrp.Depot(0)],
        vehicle_types=[
            pyvrp.VehicleType(
                vans,
                [capacity],
                tw_early=opens[0],
                tw_late=closes[0],
                shift_duration=shift,
                max_distance=max_distance,
            )
        ],
        distance_matrices=[distances],
        duration_matrices=[durations],
    )
    prices = [road / max(*loads, 1)], road / (step * per_time), 1.0
    leg_excess = max(
        max(loads),
        int(durations.max()) + max(opens) + max(service),
        int(distances.max()) * (max_distance < NO_LIMIT),
    )
    return WholeDay(model, prices, min(100 * road, ROOM / (2 * count * max(leg_excess, 1))))


def _scale(largest: float) -> float:
    fine, coarse = (
        math.floor(math.log10(top) - math.log10(PARTS * largest)) for top in (RESOLUTION, COARSEST)
    )
    return PARTS * 10.0 ** min(max(fine, min(2, coarse)), 300)


def _up(amounts: np.ndarray, scale: float, most: float) -> np.ndarray:
    """It overwrites `amounts`, which may be a large matrix."""
    np.minimum(amounts, 2 * most / scale, out=amounts)
    amounts *= scale * (1 - SNAP)
    return np.minimum(np.ceil(amounts, out=amounts), most, out=amounts).astype(np.int64)


def _down(limit: float, scale: float, most: float) -> int:
    return NO_LIMIT if limit == np.inf else int(min(float(limit) * scale * (1 + SNAP), most))


def _distances(
    costs: np.ndarray, max_length: float, scale: float, road: float
) -> tuple[np.ndarray, int]:
    """PyVRP knows no missing road, so one is made longer than any route may be."""
    closed = costs > min(max_length * (1 + SNAP), np.finfo(float).max)
    most = min(math.ceil(LONGEST_ROAD * road), LARGEST / 4)
    if not closed.any():
        return _up(costs, scale, most), _down(max_length, scale, LARGEST)
    costs[closed] = 0
    distances = _up(costs, scale, most)
    longest_route = min(int(distances.max(axis=1).sum()) + math.ceil(road), int(LARGEST / 2))
    distances[closed] = 2 * longest_route
    return distances, min(longest_route, _down(max_length, scale, LARGEST))


def _times(
    data: Arrays, times: np.ndarray, scale: float
) -> tuple[np.ndarray, list[int], list[int], list[int], int]:
    """The drives, the windows' two ends, the services and the shift."""
    count = len(times)
    if not is_timed(data):
        zeros = [0] * count
        return np.zeros(times.shape, np.int64), zeros, [NO_LIMIT] * count, zeros, NO_LIMIT
    *closes, shift = (_down(one, scale, LARGEST) for one in (*data.closes, data.max_duration))
    never = 1 + max(one for one in (*closes, shift) if one < NO_LIMIT)
    opens, service = (_up(one.copy(), scale, LARGEST) for one in (data.opens, data.service))
    # A window with no whole moment in it is moved a unit earlier, and the van stays that longer.
    early = opens > closes
    opens, service = opens - early, service + early
    return _up(times, scale, never), opens.tolist(), closes, service.tolist(), shift


def _loads(data: Arrays) -> tuple[list[int], int]:
    if data.demands.sum() <= data.capacity:
        return [0] * len(data.demands), 0
    scale = _scale(float(data.capacity))
    return _up(data.demands.copy(), scale, LARGEST).tolist(), _down(data.capacity, scale, LARGEST)
