"""The Held–Karp dynamic program, in float64, for symmetric and asymmetric costs."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...problems.routing.cycles import starting_at
from ...support.kernels import kernel
from ..base import CORES, Budget

MAX_SIZE = 23
"""The table then takes 0.8 GB, and doubles with each further city."""

BLOCK_BITS = 13
"""Subsets are filled in blocks of 2^13 that share their high bits, which stay in cache."""

ONE_THREAD_SIZE = 17
"""Up to this size a table is too small to be worth sharing between threads."""


def path_table(costs: np.ndarray, budget: Budget) -> np.ndarray | None:
    """`table[S, j]`: the cheapest path from the last city, through the set S of the others, to j.

    Entries with j in S mean nothing, and `inf` that there is no path. None if time runs out.
    """
    others = len(costs) - 1
    width = -(-others // 4) * 4  # whole SIMD registers
    legs = np.zeros((others + 1, width))
    legs[:, :others] = costs[:, :others]
    table = np.empty((1 << others, width))
    table[0] = legs[others]
    if len(costs) <= ONE_THREAD_SIZE:
        _fill(table, legs, 1, len(table))
        return table

    def fill_block(block: int) -> None:
        _fill(table, legs, max(1, block << BLOCK_BITS), (block + 1) << BLOCK_BITS)

    # A block needs only those with one high bit fewer, so blocks of equal bit count run together.
    blocks = range(1 << (others - BLOCK_BITS))
    with ThreadPoolExecutor(CORES) as pool:
        for bit_count in range(others - BLOCK_BITS + 1):
            for _ in pool.map(fill_block, [one for one in blocks if one.bit_count() == bit_count]):
                if budget.spent:
                    return None
    return table


def held_karp(costs: np.ndarray, budget: Budget) -> list[int] | None:
    """An optimal tour from city 0, an empty one if there is none, or None if time runs out."""
    table = path_table(costs, budget)
    if table is None:
        return None
    tour = _trace(table, costs).tolist()
    return tour and starting_at(tour, 0)


@kernel(nogil=True, fastmath={"nnan", "nsz", "reassoc"})
def _fill(table: np.ndarray, legs: np.ndarray, first: int, stop: int) -> None:
    others, width = len(legs) - 1, table.shape[1]
    members = np.empty(others + 1, np.uint64)
    arrivals = np.empty(others + 1)
    for subset in range(first, stop):
        count = 0
        for city in range(others):
            members[count] = city
            count += (subset >> city) & 1
        for index in range(count):
            last = members[index]
            arrivals[index] = table[np.uint64(subset) ^ (np.uint64(1) << last), last]
        for city in range(0, width, 4):
            to = np.uint64(city)
            a = b = c = d = np.inf
            for index in range(count):
                last, arrival = members[index], arrivals[index]
                a = min(a, arrival + legs[last, to])
                b = min(b, arrival + legs[last, to + np.uint64(1)])
                c = min(c, arrival + legs[last, to + np.uint64(2)])
                d = min(d, arrival + legs[last, to + np.uint64(3)])
            table[subset, city], table[subset, city + 1] = a, b
            table[subset, city + 2], table[subset, city + 3] = c, d


@kernel(nogil=True)
def _trace(table: np.ndarray, costs: np.ndarray) -> np.ndarray:
    others = len(costs) - 1
    tour = np.full(others + 1, others)
    subset = (1 << others) - 1
    for position in range(others - 1, -1, -1):
        cheapest = np.inf
        for city in range(others):
            if (subset >> city) & 1:
                cost = table[subset ^ (1 << city), city] + costs[city, tour[position + 1]]
                if cost < cheapest:
                    cheapest, tour[position] = cost, city
        if cheapest == np.inf:
            return tour[:0]
        subset ^= 1 << tour[position]
    return tour
