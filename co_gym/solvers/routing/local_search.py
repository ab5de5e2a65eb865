"""2-opt and Or-opt over neighbour lists, and an iterated search on top of them.

The tour is an array with each city's position beside it. Every move is made of 2-opt exchanges,
which are logged so that a failed kick can be undone.
"""

from collections import namedtuple
from collections.abc import Callable
from functools import partial

import numpy as np

from ...problem import Instance, Solution
from ...problems.routing.cycles import starting_at
from ...problems.routing.distances import (
    GEO,
    GREAT_CIRCLE,
    MATRIX,
    cycle_length,
    distance,
    distance_matrix,
    leg_lengths,
)
from ...problems.routing.neighbours import neighbour_lists
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME, is_set, watched
from .construction import nearest_neighbour_tour
from .rotations import clear_of
from .stand_ins import avoided_cost

NEIGHBOURS = 10
LONGEST_SEGMENT = 3
KICK_SPAN = 30
KICKS_PER_CITY = 20
MAX_KICKS = 100_000
KICKS_BETWEEN_CLOCK_READS = 1000
LOG_LENGTH = 4096
TIMED_NEIGHBOURS = 40
"""Enough to reach from one cluster to the next. Only long edges make a search look that far."""
PAIRS_A_SECOND = 500_000
"""Where time is short, the lists are too: finding them cannot be interrupted."""
TIMED_MATRIX_SIZE = 600
HEAT = 0.3
"""The first temperature, over the mean length of an edge."""

# `counters` holds the number of cities waiting to be examined, and of exchanges logged.
Tour = namedtuple("Tour", "order position waiting is_waiting log counters")
WAITING, LOGGED = range(2)


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    """Improve a tour until no 2-opt or Or-opt move between near neighbours shortens it, and then
    by iterated search for as long as was asked, if a time was."""
    places, count = (int(instance.data.metric), instance.data.geometry), NEIGHBOURS
    if budget.chosen and TIMED_NEIGHBOURS * instance.size <= PAIRS_A_SECOND * max(budget.left, 1):
        count = TIMED_NEIGHBOURS
    near = neighbour_lists(*places, count)
    return _search(instance, near, np.array(solution, np.int64), 0, budget, timed=budget.chosen)


def two_opt(instance: Instance, budget: Budget) -> Answer:
    return _from_nearest_neighbour(instance, 0, budget)


def iterated_search(instance: Instance, budget: Budget) -> Answer:
    """Kick the tour, repair it with 2-opt and Or-opt, and keep it unless it grew."""
    return _from_nearest_neighbour(instance, min(KICKS_PER_CITY * instance.size, MAX_KICKS), budget)


def _from_nearest_neighbour(instance: Instance, kicks: int, budget: Budget) -> Answer:
    places = int(instance.data.metric), instance.data.geometry
    near = neighbour_lists(*places, NEIGHBOURS)
    start, whole = nearest_neighbour_tour(*places, budget.share(0.5), near=near)
    return Answer(
        _search(instance, near, start, kicks, budget), reason="" if whole else OUT_OF_TIME
    )


def _search(
    instance: Instance, near: np.ndarray, order: np.ndarray, kicks: int, budget: Budget,
    timed: bool = False,
) -> list[int]:  # fmt: skip
    size, first = instance.size, order[0]
    if size < 4:
        return order.tolist()
    metric, geometry = int(instance.data.metric), instance.data.geometry
    avoided, noise = avoided_cost(instance), _noise(metric, geometry)
    if timed and size <= TIMED_MATRIX_SIZE:
        metric, geometry = MATRIX, distance_matrix(metric, geometry)
    tour = Tour(
        order, np.argsort(order), np.empty(size, np.int64), np.zeros(size, np.bool_),
        np.empty((LOG_LENGTH, 4), np.int64), np.zeros(2, np.int64),
    )  # fmt: skip

    def run(move: Callable[..., None], *arguments: np.ndarray) -> None:
        watched(budget, size, move, metric, geometry, near, tour, noise, *arguments)

    def leave_avoided_roads() -> None:
        if (cleared := clear_of(geometry, avoided, False, order, budget.share(0.5))) is not order:
            order[:], tour.position[:] = cleared, np.argsort(cleared)
            run(_settle)

    run(_settle)
    leave_avoided_roads()
    rng = np.random.default_rng(budget.seed)
    while kicks > 0 and size >= 8 and not budget.spent:
        draws = rng.random((min(kicks, KICKS_BETWEEN_CLOCK_READS), 3))
        run(_kick, draws, np.zeros(len(draws)))
        kicks -= len(draws)
    if timed and size >= 8:
        order = _anneal(metric, geometry, avoided, order, partial(run, _kick), budget, rng)
    return starting_at(order.tolist(), int(first))


def _noise(metric: int, geometry: np.ndarray) -> float:
    """Gains below this are rounding error, and taking them could cycle for ever."""
    if metric == MATRIX:
        longest = max(geometry.max(), -geometry.min())
    else:
        longest = 20_040 if metric in (GEO, GREAT_CIRCLE) else np.hypot(*np.ptp(geometry, axis=0))
    return 2e-15 * longest + 1e-300


def _anneal(
    metric: int, geometry: np.ndarray, avoided: float, order: np.ndarray,
    kick: Callable[[np.ndarray, np.ndarray], None], budget: Budget, rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """Kick `order` until the time is up, and return the best one seen. Once every city has had its
    share of kicks, some that lengthen the tour are kept too, fewer and fewer."""
    size, kicks, warm_seconds, edge = len(order), 0, 0.0, 0.0
    best, shortest = order.copy(), cycle_length(metric, geometry, order)
    while left := budget.left:
        if kicks <= KICKS_PER_CITY * size:
            warm_seconds = left
        elif not edge:
            legs = leg_lengths(metric, geometry, best, np.roll(best, -1))
            edge = abs(legs[legs < avoided].sum()) / size
        count = min(KICKS_BETWEEN_CLOCK_READS, 2 * size)
        allowances = HEAT * edge * left / warm_seconds * rng.standard_exponential(count)
        kick(rng.random((count, 3)), allowances)
        kicks += count
        if (length := cycle_length(metric, geometry, order)) < shortest:
            best, shortest = order.copy(), length
    return best


@kernel(nogil=True)
def _settle(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float, halt: np.ndarray
) -> None:
    """Examine every city, until a whole pass gains nothing."""
    while True:
        for city in range(len(tour.order)):
            _wake(tour, city)
        if _descend(metric, geometry, near, tour, noise, halt) == 0:
            return


@kernel(nogil=True)
def _kick(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float,
    draws: np.ndarray, allowances: np.ndarray, halt: np.ndarray,
) -> None:  # fmt: skip
    """A kick is undone if, once repaired, it lengthens the tour by more than its allowance."""
    order, size = tour.order, len(tour.order)
    span = min(KICK_SPAN, (size - 4) // 2)
    for kick, (start, first_length, second_length) in enumerate(draws):
        if is_set(halt):
            return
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
        loss -= _descend(metric, geometry, near, tour, noise, halt)
        if loss > noise + allowances[kick] and tour.counters[LOGGED] <= LOG_LENGTH:
            for entry in range(tour.counters[LOGGED] - 1, -1, -1):
                a, b, c, d = tour.log[entry]
                _reconnect(tour.order, tour.position, a, c, b, d)


@kernel(nogil=True)
def _descend(
    metric: int, geometry: np.ndarray, near: np.ndarray, tour: Tour, noise: float, halt: np.ndarray
) -> float:
    """Make improving moves around the waiting cities, and return the length saved."""
    saved = 0.0
    while tour.counters[WAITING] and not is_set(halt):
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
