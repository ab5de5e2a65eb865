"""2-opt and Or-opt over neighbour lists, and an iterated search on top of them.

The tour is an array with each city's position beside it. Every move is made of 2-opt exchanges,
which are logged so that a failed kick can be undone.
"""

from collections import namedtuple

import numpy as np

from ...problem import Instance, Solution
from ...problems.routing.cycles import starting_at
from ...problems.routing.distances import MATRIX, cycle_length, distance, distance_matrix
from ...problems.routing.neighbours import neighbour_lists
from ...support.kernels import kernel
from ..base import Answer, Budget
from .construction import nearest_neighbour_tour

NEIGHBOURS = 10
LONGEST_SEGMENT = 3
KICK_SPAN = 30
KICKS_PER_CITY = 20
MAX_KICKS = 100_000
KICKS_BETWEEN_CLOCK_READS = 1000
LOG_LENGTH = 4096
TIMED_NEIGHBOURS = 40
"""Enough to reach from one cluster to the next. Only long edges make a search look that far."""
TIMED_MATRIX_SIZE = 600
HEAT = 0.3
"""The first temperature, over the mean length of an edge."""

# `counters` holds the number of cities waiting to be examined, and of exchanges logged.
Tour = namedtuple("Tour", "order position waiting is_waiting log counters")
WAITING, LOGGED = range(2)


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    """Improve a tour until no 2-opt or Or-opt move between near neighbours shortens it, and then
    by iterated search for as long as was asked, if a time was."""
    return _search(instance, np.array(solution, np.int64), 0, budget, timed=budget.chosen)


def two_opt(instance: Instance, budget: Budget) -> Answer:
    start = nearest_neighbour_tour(int(instance.data.metric), instance.data.geometry)
    return Answer(_search(instance, start, 0, budget))


def iterated_search(instance: Instance, budget: Budget) -> Answer:
    """Kick the tour, repair it with 2-opt and Or-opt, and keep it unless it grew."""
    start = nearest_neighbour_tour(int(instance.data.metric), instance.data.geometry)
    return Answer(_search(instance, start, min(KICKS_PER_CITY * instance.size, MAX_KICKS), budget))


def _search(
    instance: Instance, order: np.ndarray, kicks: int, budget: Budget, timed: bool = False
) -> list[int]:
    size, first = instance.size, order[0]
    if size < 4:
        return order.tolist()
    metric, geometry = int(instance.data.metric), instance.data.geometry
    near = neighbour_lists(metric, geometry, TIMED_NEIGHBOURS if timed else NEIGHBOURS)
    if timed and size <= TIMED_MATRIX_SIZE:
        metric, geometry = MATRIX, distance_matrix(metric, geometry)
    tour = Tour(
        order, np.argsort(order), np.empty(size, np.int64), np.zeros(size, np.bool_),
        np.empty((LOG_LENGTH, 4), np.int64), np.zeros(2, np.int64),
    )  # fmt: skip
    # Gains below this are rounding error, and taking them could cycle for ever.
    noise = 1e-9 * abs(cycle_length(metric, geometry, order)) / size + 1e-300
    if metric == MATRIX:
        noise = max(noise, 1e-15 * np.abs(geometry).max())
    _settle(metric, geometry, near, tour, noise)
    rng = np.random.default_rng(budget.seed)
    while kicks > 0 and size >= 8 and not budget.spent:
        draws = rng.random((min(kicks, KICKS_BETWEEN_CLOCK_READS), 3))
        _kick(metric, geometry, near, tour, noise, draws, np.zeros(len(draws)))
        kicks -= len(draws)
    if timed and size >= 8:
        order = _anneal(metric, geometry, near, tour, noise, budget, rng)
    return starting_at(order.tolist(), int(first))


def _anneal(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float, budget: Budget,
    rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """Kick until the time is up, and return the best order seen. Once every city has had its
    share of kicks, some that lengthen the tour are kept too, fewer and fewer."""
    size, kicks, warm_seconds = len(tour.order), 0, 0.0
    best, shortest = tour.order.copy(), cycle_length(metric, geometry, tour.order)
    while left := budget.left:
        if kicks <= KICKS_PER_CITY * size:
            warm_seconds = left
        heat = (kicks > KICKS_PER_CITY * size) * HEAT * abs(shortest) / size * left / warm_seconds
        count = min(KICKS_BETWEEN_CLOCK_READS, 2 * size)
        allowances = heat * rng.standard_exponential(count)
        _kick(metric, geometry, near, tour, noise, rng.random((count, 3)), allowances)
        kicks += count
        if (length := cycle_length(metric, geometry, tour.order)) < shortest:
            best, shortest = tour.order.copy(), length
    return best


@kernel(nogil=True)
def _settle(metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float) -> None:
    """Examine every city, until a whole pass gains nothing."""
    while True:
        for city in range(len(tour.order)):
            _wake(tour, city)
        if _descend(metric, geometry, near, tour, noise) == 0:
            return


@kernel(nogil=True)
def _kick(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float,
    draws: np.ndarray, allowances: np.ndarray,
) -> None:  # fmt: skip
    """A kick is undone if, once repaired, it lengthens the tour by more than its allowance."""
    order, size = tour.order, len(tour.order)
    span = min(KICK_SPAN, (size - 4) // 2)
    for kick, (start, first_length, second_length) in enumerate(draws):
        # Swap two adjacent stretches: a (b..c) (d..e) f becomes a (d..e) (b..c) f.
        i = int(start * size)
        j = i + 2 + int(first_length * (span - 1))
        k = j + 2 + int(second_length * (span - 1))
        a, b, c = order[i], order[(i + 1) % size], order[j % size]
        d, e, f = order[(j + 1) % size], order[k % size], order[(k + 1) % size]
        loss = distance(metric, geometry, a, d) - distance(metric, geometry, a, b)
        loss += distance(metric, geometry, e, b) - distance(metric, geometry, c, d)
        loss += distance(metric, geometry, c, f) - distance(metric, geometry, e, f)
        tour.counters[LOGGED] = 0
        _exchange(tour, a, b, e, f)
        _exchange(tour, a, e, d, c)
        _exchange(tour, e, c, b, f)
        loss -= _descend(metric, geometry, near, tour, noise)
        if loss > noise + allowances[kick] and tour.counters[LOGGED] <= LOG_LENGTH:
            for entry in range(tour.counters[LOGGED] - 1, -1, -1):
                a, b, c, d = tour.log[entry]
                _reconnect(tour.order, tour.position, a, c, b, d)


@kernel(nogil=True)
def _descend(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float
) -> float:
    """Make improving moves around the waiting cities, and return the length saved."""
    saved = 0.0
    while tour.counters[WAITING]:
        tour.counters[WAITING] -= 1
        city = tour.waiting[tour.counters[WAITING]]
        tour.is_waiting[city] = False
        for way in (1, -1):
            gain = _try_two_opt(metric, geometry, near, tour, noise, city, way)
            if gain == 0:
                gain = _try_or_opt(metric, geometry, near, tour, noise, city, way)
            saved += gain
    return saved


@kernel(nogil=True, inline="always")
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


@kernel(nogil=True, inline="always")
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


@kernel(nogil=True, inline="always")
def _beside(order: np.ndarray, position: np.ndarray, city: int, way: int) -> int:
    index = position[city] + way
    return order[0 if index == len(order) else index]


@kernel(nogil=True, inline="always")
def _wake(tour: Tour, city: int) -> None:
    if not tour.is_waiting[city]:
        tour.is_waiting[city] = True
        tour.waiting[tour.counters[WAITING]] = city
        tour.counters[WAITING] += 1


@kernel(nogil=True)
def _exchange(tour: Tour, a: int, b: int, c: int, d: int) -> None:
    _reconnect(tour.order, tour.position, a, b, c, d)
    for index, city in enumerate((a, b, c, d)):
        _wake(tour, city)
        if tour.counters[LOGGED] < LOG_LENGTH:
            tour.log[tour.counters[LOGGED], index] = city
    tour.counters[LOGGED] += 1


@kernel(nogil=True)
def _reconnect(order: np.ndarray, position: np.ndarray, a: int, b: int, c: int, d: int) -> None:
    """Replace the edges a-b and c-d, which run the same way round, by a-c and b-d."""
    size = len(order)
    if _beside(order, position, a, 1) != b:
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
