"""The shortest round trip from a depot through every subset of customers.

Bit k of a subset stands for `customers[k]`.
"""

import numpy as np

from ...support.kernels import kernel
from ..base import Budget
from .held_karp import held_karp, path_table

MAX_SIZE = 20
"""The table then takes 170 MB, and doubles with each further customer."""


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
