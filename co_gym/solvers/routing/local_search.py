"""2-opt and Or-opt over neighbour lists: a quick search, and the start of a deeper one.

The tour is an array with each city's position beside it. Every move is made of 2-opt exchanges.
"""

from collections import namedtuple

import numpy as np

from ...problem import Instance
from ...problems.routing.cycles import starting_at
from ...problems.routing.distances import GEO, GREAT_CIRCLE, MATRIX, distance
from ...problems.routing.neighbours import neighbour_lists
from ...support.kernels import PLAIN, kernel
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME, is_set, watched
from .construction import nearest_neighbour_tour
from .rotations import clear_of
from .stand_ins import avoided_cost

NEIGHBOURS = 10
LONGEST_SEGMENT = 3

Tour = namedtuple("Tour", "order position waiting is_waiting count")
"""`waiting` (n,) is a stack of the cities to examine, and `count` (1,) its height."""


def two_opt(instance: Instance, budget: Budget) -> Answer:
    places = int(instance.data.metric), instance.data.geometry
    near = neighbour_lists(*places, NEIGHBOURS)
    start, whole = nearest_neighbour_tour(*places, budget.share(0.5), near=near)
    tour = starting_at(settled(instance, near, start, budget).tolist(), 0)
    return Answer(tour, reason="" if whole else OUT_OF_TIME)


def settled(instance: Instance, near: np.ndarray, order: np.ndarray, budget: Budget) -> np.ndarray:
    """Improve `order` in place, until no move between `near` cities shortens it."""
    size, metric, geometry = instance.size, int(instance.data.metric), instance.data.geometry
    if size < 4:
        return order
    noise = rounding_noise(metric, geometry)

    def settle() -> None:
        stack = np.empty(size, np.int64), np.zeros(size, np.bool_), np.zeros(1, np.int64)
        tour = Tour(order, np.argsort(order), *stack)
        watched(budget, size, _settle, metric, geometry, near, tour, noise)

    settle()
    cleared = clear_of(geometry, avoided_cost(instance), False, order, budget.share(0.5))
    if cleared is not order:
        order[:] = cleared
        settle()
    return order


def useful_kicks(size: int) -> int:
    """An iterated search stops here, however much time it has. Only small instances get so far."""
    return size**3 // 8


def rounding_noise(metric: int, geometry: np.ndarray) -> float:
    """Gains below this are rounding error, and taking them could cycle for ever."""
    if metric == MATRIX:
        longest = max(geometry.max(), -geometry.min())
    else:
        longest = 20_040 if metric in (GEO, GREAT_CIRCLE) else np.hypot(*np.ptp(geometry, axis=0))
    return 2e-15 * longest + 1e-300


@kernel(**PLAIN)
def _settle(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float, halt: np.ndarray
) -> None:
    """Examine every city, and again those beside each move, until a whole pass gains nothing."""
    saved = np.inf
    while saved:
        saved = 0.0
        for city in range(len(tour.order)):
            _wake(tour, city)
        while tour.count[0] and not is_set(halt):
            tour.count[0] -= 1
            city = tour.waiting[tour.count[0]]
            tour.is_waiting[city] = False
            for way in (1, -1):
                gain = _try_two_opt(metric, geometry, near, tour, noise, city, way)
                if gain == 0:
                    gain = _try_or_opt(metric, geometry, near, tour, noise, city, way)
                saved += gain


@kernel(**PLAIN)
def _try_two_opt(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float, a: int, way: int
) -> float:
    order, position = tour.order, tour.position
    b = _beside(order, position, a, way)
    old = distance(metric, geometry, a, b)
    for rank in range(near.shape[1]):
        c = near[a, rank]
        gain = old - distance(metric, geometry, a, c)
        if gain <= 0:
            break
        d = _beside(order, position, c, way)
        gain += distance(metric, geometry, c, d) - distance(metric, geometry, b, d)
        if gain > noise and d != a:
            _exchange(tour, a, b, c, d)
            return gain
    return 0.0


@kernel(**PLAIN)
def _try_or_opt(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float,
    head: int, way: int,
) -> float:  # fmt: skip
    """Move a short stretch that starts at `head`, so that `head` lies beside a near neighbour."""
    order, position = tour.order, tour.position
    size = len(order)
    before, tail = _beside(order, position, head, -way), head
    for length in range(1, min(LONGEST_SEGMENT, size - 3) + 1):
        after = _beside(order, position, tail, way)
        freed = distance(metric, geometry, before, head) + distance(metric, geometry, tail, after)
        freed -= distance(metric, geometry, before, after)
        for rank in range(near.shape[1]):
            c = near[head, rank]
            partial = freed - distance(metric, geometry, head, c)
            if partial <= 0:
                break
            for side in (way, -way):
                d = _beside(order, position, c, side)
                gain = partial + distance(metric, geometry, c, d)
                gain -= distance(metric, geometry, tail, d)
                if gain <= noise:
                    continue
                if min(
                    (position[c] - position[head]) * way % size,
                    (position[d] - position[head]) * way % size,
                ) < length:  # fmt: skip
                    continue
                early, late = (c, d) if side == way else (d, c)
                _exchange(tour, before, head, early, late)
                _exchange(tour, before, early, after, tail)
                if side == way:
                    _exchange(tour, early, tail, head, late)
                return gain
        tail = after
    return 0.0


@kernel(**PLAIN)
def _beside(order: np.ndarray, position: np.ndarray, city: int, way: int) -> int:
    index = position[city] + way
    return order[0 if index == len(order) else index]


@kernel(**PLAIN)
def _wake(tour: Tour, city: int) -> None:
    if not tour.is_waiting[city]:
        tour.is_waiting[city] = True
        tour.waiting[tour.count[0]] = city
        tour.count[0] += 1


@kernel(**PLAIN)
def _exchange(tour: Tour, a: int, b: int, c: int, d: int) -> None:
    _reconnect(tour.order, tour.position, a, b, c, d)
    for city in (a, b, c, d):
        _wake(tour, city)


@kernel(**PLAIN)
def _reconnect(order: np.ndarray, position: np.ndarray, a: int, b: int, c: int, d: int) -> None:
    """Replace the edges a-b and c-d, which run the same way round, by a-c and b-d."""
    size = len(order)
    if order[position[b] - 1] != a:
        a, b, c, d = b, a, d, c
    left, right = position[b], position[c]
    length = (right - left) % size + 1
    if 2 * length > size:  # reversing the rest gives the same cycle
        left, right, length = position[d], position[a], size - length
    for _ in range(length // 2):
        order[left], order[right] = order[right], order[left]
        position[order[left]], position[order[right]] = left, right
        left = left + 1 if left + 1 < size else 0
        right = right - 1 if right > 0 else size - 1
