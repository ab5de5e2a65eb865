"""The shortest round trip from a depot through every subset of customers.

Bit k of a subset stands for `customers[k]`.
"""

import numpy as np

from ...support.kernels import kernel
from ..base import Budget
from .held_karp import held_karp, path_table

MAX_SIZE = 20
"""The table then takes 170 MB, and doubles with each further customer."""
SUBSETS_BETWEEN_CLOCK_READS = 4096


def trip_lengths(costs: np.ndarray, customers: np.ndarray, budget: Budget) -> np.ndarray | None:
    """(2^n,), or None if time runs out."""
    places = np.append(customers, 0)  # the table's paths start from the last place
    table = path_table(costs[np.ix_(places, places)], budget)
    return None if table is None else _close(table, costs[customers, 0])


def subset_sums(values: np.ndarray) -> np.ndarray:
    """(2^n,) from (n,)."""
    sums = np.zeros(1)
    for value in values:
        sums = np.concatenate([sums, sums + value])
    return sums


def shortest_trip(costs: np.ndarray, customers: np.ndarray, subset: int) -> list[int]:
    """A subset's customers, in the best order."""
    if subset == 0:
        return []
    places = np.append(0, customers[subset >> np.arange(len(customers)) & 1 == 1])
    tour = held_karp(costs[np.ix_(places, places)], Budget())
    assert tour is not None
    return places[tour[1:]].tolist()


def divided(
    lengths: np.ndarray, loads: np.ndarray, limit: float, budget: Budget,
    before: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray] | None:  # fmt: skip
    """For the full set, and each that routes can leave of it: the least total of the routes'
    `lengths`, and the route that serves its first customer. All are (2^n,). None if time runs out.

    Any number of routes may be used, or else one more than in the least totals `before`.
    """
    least, first_route = np.full(len(loads), np.inf), np.zeros(len(loads), np.int64)
    least[0] = 0
    for start in range(1, len(loads), SUBSETS_BETWEEN_CLOCK_READS):
        if start > 1 and budget.spent:
            return None
        stop = min(start + SUBSETS_BETWEEN_CLOCK_READS, len(loads))
        rest = least if before is None else before
        _divide(lengths, loads, limit, rest, least, first_route, start, stop)
    return least, first_route


@kernel(nogil=True)
def _close(table: np.ndarray, home: np.ndarray) -> np.ndarray:
    lengths = np.full(len(table), np.inf)
    lengths[0] = 0.0
    # Each row extends its subset by one last customer, so the table is read once, in order.
    for subset in range(len(table)):
        for last in range(len(home)):
            if not subset >> last & 1:
                larger = subset | 1 << last
                lengths[larger] = min(lengths[larger], table[subset, last] + home[last])
    return lengths


@kernel(nogil=True)
def _divide(
    lengths: np.ndarray, loads: np.ndarray, limit: float, before: np.ndarray, least: np.ndarray,
    first_route: np.ndarray, start: int, stop: int,
) -> None:  # fmt: skip
    """Fill in each subset's least total length, and the route that serves its first customer."""
    for subset in range(start, stop):
        first = 0
        while not subset >> first & 1:
            first += 1
        # Each route taken out so far held an earlier customer, so there were `first` at most.
        if loads[-1] - loads[subset] > (first + 1e-9) * limit:
            continue
        others = rest = subset ^ 1 << first
        best, chosen = np.inf, 0
        while True:
            length = lengths[np.uint64(subset ^ rest)] + before[np.uint64(rest)]
            if length < best:
                best, chosen = length, subset ^ rest
            if rest == 0:
                break
            rest = (rest - 1) & others
        least[subset], first_route[subset] = best, chosen
