"""Heuristics that build a tour. Starts and ties follow Kool et al. (2019)."""

from collections.abc import Sequence

import numpy as np

from ...problem import Instance
from ...problems.routing.distances import MATRIX, MAX_MATRIX_SIZE, detour_by, distance
from ...problems.routing.neighbours import neighbour_lists
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME, QUICK_SIZE, is_set, watched
from .curve import along_curve

IN_ORDER, NEAREST, FARTHEST = range(3)
NEIGHBOURS = 10
FINISHING_SECONDS = 0.2


def nearest_neighbour(instance: Instance, budget: Budget) -> Answer:
    tour, whole = nearest_neighbour_tour(int(instance.data.metric), instance.data.geometry, budget)
    return Answer(tour.tolist(), reason="" if whole else OUT_OF_TIME)


def nearest_insertion(instance: Instance, budget: Budget) -> Answer:
    return _by_insertion(instance, NEAREST, budget)


def random_insertion(instance: Instance, budget: Budget) -> Answer:
    """Cities are taken in the order given, which in a generated instance is random."""
    return _by_insertion(instance, IN_ORDER, budget)


def farthest_insertion(instance: Instance, budget: Budget) -> Answer:
    return _by_insertion(instance, FARTHEST, budget)


def nearest_neighbour_tour(
    metric: int, geometry: np.ndarray, budget: Budget, begun: Sequence[int] = (0,),
    near: np.ndarray | None = None,
) -> tuple[np.ndarray, bool]:  # fmt: skip
    """A tour that goes on from `begun`, and whether there was time to follow the rule to the end.
    Lists of `near` cities only make it quicker."""
    size, waiting = len(geometry), np.ones(len(geometry), bool)
    waiting[list(begun)] = False
    tour = np.append(begun, np.flatnonzero(waiting))
    quick = metric == MATRIX or size <= QUICK_SIZE
    if near is None:
        near = (
            np.empty((size, 0), np.int64)
            if quick
            else neighbour_lists(metric, geometry, NEIGHBOURS)
        )
    count = watched(
        budget, 0 if quick else size, _go_nearest, metric, geometry, near, tour, len(begun)
    )
    if count < size:
        tour[count:] = tour[count:][along_curve(geometry[tour[count:]])]
    return tour, count == size


def quick_order(metric: int, geometry: np.ndarray, begun: Sequence[int] = ()) -> np.ndarray:
    """Every place, with near ones together, for when time is up. If it can, it follows `begun`."""
    if len(geometry) > MAX_MATRIX_SIZE + 1:
        return along_curve(geometry)
    return nearest_neighbour_tour(metric, geometry, Budget(FINISHING_SECONDS), begun or [0])[0]


def _by_insertion(instance: Instance, rule: int, budget: Budget) -> Answer:
    places, size = (int(instance.data.metric), instance.data.geometry), instance.size
    tour = watched(budget, size, insertion_tour, *places, rule)
    if len(tour) == size:
        return Answer(tour.tolist())
    # Each city that is left follows the tour's city that comes last before it in a quick order.
    order, position = quick_order(*places), np.full(size, -1)
    position[tour] = np.arange(len(tour))
    leader = np.maximum.accumulate(np.where(position[order] >= 0, np.arange(size), 0))
    joined = order[np.argsort(position[order[leader]], kind="stable")]
    return Answer(joined.tolist(), reason=OUT_OF_TIME)


@kernel(nogil=True)
def _go_nearest(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: np.ndarray, begun: int,
    halt: np.ndarray,
) -> int:  # fmt: skip
    """Reorder `tour` past its first `begun` cities, and return how many are in place."""
    where = np.empty(len(tour), np.int64)
    for position, city in enumerate(tour):
        where[city] = position
    for position in range(begun, len(tour)):
        if is_set(halt):
            return position
        here, nearest, least, length = tour[position - 1], len(tour), np.inf, np.inf
        for city in near[here]:
            length = distance(metric, geometry, here, city)
            if where[city] >= position and (length < least or (length == least and city < nearest)):
                nearest, least = city, length
        if least >= length:  # a city beyond the list may be as near
            for other in range(position, len(tour)):
                length = distance(metric, geometry, here, tour[other])
                if length < least or (length == least and tour[other] < nearest):
                    nearest, least = tour[other], length
        tour[where[nearest]], where[tour[position]] = tour[position], where[nearest]
        tour[position], where[nearest] = nearest, position
    return len(tour)


@kernel(nogil=True)
def insertion_tour(metric: int, geometry: np.ndarray, rule: int, halt: np.ndarray) -> np.ndarray:
    """Take cities by `rule`, and put each where it lengthens the tour least."""
    size = len(geometry)
    city = _end_of_longest_pair(metric, geometry, halt) if rule == FARTHEST else 0
    tour = np.empty(size, np.int64)
    outside = np.ones(size, np.bool_)
    to_tour = np.full(size, np.inf)
    for count in range(size):
        if is_set(halt):
            return tour[:count]
        place = cheapest_place(metric, geometry, tour[:count], city)
        for position in range(count, place, -1):
            tour[position] = tour[position - 1]
        tour[place] = city
        outside[city] = False
        if rule == IN_ORDER:
            city += 1
            continue
        newest, best = city, np.inf
        for other in range(size):
            if outside[other]:
                to_tour[other] = min(to_tour[other], distance(metric, geometry, newest, other))
                rank = to_tour[other] if rule == NEAREST else -to_tour[other]
                if rank < best:
                    city, best = other, rank
    return tour


@kernel(nogil=True)
def cheapest_place(metric: int, geometry: np.ndarray, tour: np.ndarray, city: int) -> int:
    place, least = 0, np.inf
    for position in range(len(tour)):
        a, b = tour[position], tour[position + 1 if position + 1 < len(tour) else 0]
        detour = detour_by(metric, geometry, a, city, b)
        if detour < least:
            place, least = position + 1, detour
    return place


@kernel(nogil=True)
def _end_of_longest_pair(metric: int, geometry: np.ndarray, halt: np.ndarray) -> int:
    end, longest = 0, -np.inf
    for a in range(len(geometry)):
        if is_set(halt):
            break
        for b in range(a + 1, len(geometry)):
            length = distance(metric, geometry, a, b)
            if length > longest:
                end, longest = a, length
    return end
