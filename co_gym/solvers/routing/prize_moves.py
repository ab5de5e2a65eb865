"""The moves that mend a tour of OP or PCTSP: greedy insertion, 2-opt and dropping.

A tour is an array (n + 2,) that holds the depot everywhere but in `tour[1 : count + 1]`, which are
its customers. The first `fixed` of those are never moved. Moves return the new count.
"""

import numpy as np

from ...support.kernels import kernel
from ..watch import is_set
from .prize_terms import Terms


@kernel(nogil=True)
def repair(
    costs: np.ndarray, terms: Terms, worth: np.ndarray, tour: np.ndarray,
    count: int, fixed: int, halt: np.ndarray,
) -> None:  # fmt: skip
    """Customers are chosen as if their penalties were `worth`. If it is halted, the tour may
    miss the quota or the limit."""
    if terms.toll == 0:
        _two_opt(costs, tour, count, fixed, halt)
        count = _drop(costs, terms, worth, tour, count, fixed)
    count = _fill(costs, terms, worth, tour, count, fixed, halt)
    _two_opt(costs, tour, count, fixed, halt)
    _drop(costs, terms, terms.penalties, tour, count, fixed)


@kernel(nogil=True, error_model="numpy")
def _fill(
    costs: np.ndarray, terms: Terms, worth: np.ndarray, tour: np.ndarray,
    count: int, fixed: int, halt: np.ndarray,
) -> int:  # fmt: skip
    """Insert the best bargain that fits, while it pays or the quota needs it."""
    places = len(tour) - 1
    length, missing = tour_length(costs, tour), terms.quota
    outside = np.ones(places, np.bool_)
    for stop in tour:
        outside[stop] = False
        missing -= terms.prizes[stop]
    least, behind = np.empty(places), np.full(places, -1)  # -1 is yet to be found
    a = newest = b = -1
    while True:
        chosen, best_rank = 0, np.inf
        for stop in range(1, places):
            if not outside[stop]:
                continue
            if behind[stop] == a:
                found = cheapest_place(costs, tour, count, fixed, stop)
                least[stop], behind[stop] = found
            else:
                for early, late in ((a, newest), (newest, b)):
                    extra = _detour(costs, early, stop, late)
                    if extra < least[stop]:
                        least[stop], behind[stop] = extra, early
            loss = terms.toll * least[stop] - worth[stop]
            if length + least[stop] > terms.limit or (loss >= 0 and missing <= 0):
                continue
            if terms.toll == 0:
                rank = least[stop] / worth[stop]
            else:
                rank = loss / max(min(terms.prizes[stop], missing), 1e-200)
            if rank < best_rank or chosen == 0:
                chosen, best_rank = stop, rank
        if chosen == 0 or is_set(halt):
            return count
        a, newest = behind[chosen], chosen
        count = insert(tour, count, a, newest)
        b = tour[_position(tour, newest) + 1]
        outside[newest] = False
        length, missing = length + least[newest], missing - terms.prizes[newest]


@kernel(nogil=True, error_model="numpy")
def _drop(
    costs: np.ndarray, terms: Terms, worth: np.ndarray, tour: np.ndarray,
    count: int, fixed: int,
) -> int:  # fmt: skip
    """Remove the worst bargain that the quota can spare, while it loses or the tour is too long."""
    length = tour_length(costs, tour)
    while True:
        # Added up anew, since taking a large prize off the sum would not bring the small ones back.
        spare = collected(terms, tour, count) - terms.quota
        too_long, chosen, worst, saving = length > terms.limit, 0, 0.0, 0.0
        for position in range(fixed + 1, count + 1):
            stop = tour[position]
            saved = _detour(costs, tour[position - 1], stop, tour[position + 1])
            if too_long:
                rank = (max(saved, 0.0) + 1e-100) / (worth[stop] + 1e-100)
            else:
                spared = min(terms.prizes[stop], terms.quota) <= spare
                rank = terms.toll * saved - worth[stop] if spared else 0.0
            if rank > worst:
                chosen, worst, saving = position, rank, saved
        if chosen == 0:
            return count
        length -= saving
        count = remove(tour, count, chosen)


@kernel(nogil=True)
def _two_opt(costs: np.ndarray, tour: np.ndarray, count: int, fixed: int, halt: np.ndarray) -> None:
    improved = True
    while improved and not is_set(halt):
        improved = False
        for first in range(fixed + 1, count):
            a, b = tour[first - 1], tour[first]
            old = costs[a, b]
            for last in range(first + 1, count + 1):
                c, d = tour[last], tour[last + 1]
                new = costs[a, c] + costs[b, d]
                if new < (old + costs[c, d]) * (1 - 1e-12):
                    for step in range((last - first + 1) // 2):
                        tour[first + step], tour[last - step] = (
                            tour[last - step],
                            tour[first + step],
                        )
                    b, old, improved = c, costs[a, c], True


@kernel(nogil=True)
def cheapest_place(
    costs: np.ndarray, tour: np.ndarray, count: int, fixed: int, stop: int
) -> tuple[float, int]:
    """The least detour through `stop`, and the place that it then follows."""
    least, behind = np.inf, 0
    for position in range(fixed, count + 1):
        extra = _detour(costs, tour[position], stop, tour[position + 1])
        if extra < least:
            least, behind = extra, tour[position]
    return least, behind


@kernel(nogil=True)
def _position(tour: np.ndarray, stop: int) -> int:
    position = 0
    while tour[position] != stop:
        position += 1
    return position


@kernel(nogil=True)
def insert(tour: np.ndarray, count: int, behind: int, stop: int) -> int:
    place = _position(tour, behind) + 1
    for position in range(count + 1, place, -1):
        tour[position] = tour[position - 1]
    tour[place] = stop
    return count + 1


@kernel(nogil=True)
def remove(tour: np.ndarray, count: int, place: int) -> int:
    for position in range(place, count + 1):
        tour[position] = tour[position + 1]
    return count - 1


@kernel(nogil=True)
def collected(terms: Terms, tour: np.ndarray, count: int) -> float:
    """With each prize cut to the quota, so that a huge one cannot hide a shortfall without it."""
    total = 0.0
    for position in range(1, count + 1):
        total += min(terms.prizes[tour[position]], terms.quota)
    return total


@kernel(nogil=True)
def tour_length(costs: np.ndarray, tour: np.ndarray) -> float:
    length = 0.0
    for position in range(1, len(tour)):
        length += costs[tour[position - 1], tour[position]]
    return length


@kernel(nogil=True, inline="always")
def _detour(costs: np.ndarray, a: int, stop: int, b: int) -> float:
    return costs[stop, a] + costs[stop, b] - costs[a, b]
