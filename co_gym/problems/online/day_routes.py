"""A quick beam search for the best route through a few requests, with later prizes discounted.

The move features run it on the open requests, and `scenarios` on sampled futures too. Times count
from now, and a set of requests is the bits of an integer.
"""

import math

import numpy as np

from ...support.kernels import kernel

MOST = 40
"""Requests in a table. One more row of `legs` is a place to start from."""
AT_X, AT_Y, FROM, UNTIL, WORTH, WORTH_FROM = range(6)
"""The rows of a table. WORTH_FROM is the discount at the time of release."""
TRAVEL, DECAY = range(2)
STOP_BITS, LONGEST = 6, 10
"""A route is packed into an integer: each stop plus 1, the first in the lowest bits."""
WIDEST = 16
TIME, DISCOUNT, VALUE, RANK = range(4)
LAST, TAKEN, ROUTE = range(3)
FAST = {"reassoc", "contract", "nsz", "arcp"}


@kernel()
def new_search() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A table, its legs, and the beam's two layers of numbers and of sets."""
    table, legs = np.zeros((6, MOST + 1)), np.empty((2, MOST + 1, MOST + 1))
    return table, legs, np.empty((2, WIDEST, 4)), np.empty((2, WIDEST, 3), np.int64)


@kernel(fastmath=FAST, error_model="numpy", _nrt=False)
def measure_legs(table: np.ndarray, legs: np.ndarray, place: int, count: int, rate: float) -> None:
    """Between one place of the table and its first `count`. Distances are times here."""
    for other in range(count):
        across, up = (
            table[AT_X, other] - table[AT_X, place],
            table[AT_Y, other] - table[AT_Y, place],
        )
        travel = math.sqrt(across * across + up * up)
        legs[TRAVEL, place, other] = legs[TRAVEL, other, place] = travel
        legs[DECAY, place, other] = legs[DECAY, other, place] = decayed(rate * travel)


@kernel(inline="always")
def decayed(value: float) -> float:
    """Nearly exp(-value), for a value that is not negative, and several times as fast."""
    return 1 / (1 + value * (1 + value * (0.5 + value * (1 / 6 + value / 20))))


@kernel(fastmath=FAST, error_model="numpy", _nrt=False)
def search(
    table: np.ndarray, legs: np.ndarray, numbers: np.ndarray, sets: np.ndarray, count: int,
    place: int, time: float, discount: float, width: int, hope: float,
) -> tuple[float, int]:  # fmt: skip
    """The best value found, and its route, from a `place` that is left at `time`. A partial route
    ranks by its value plus `hope`, the worth of a fresh start, discounted to its end."""
    numbers[0, 0, TIME], numbers[0, 0, DISCOUNT], numbers[0, 0, VALUE] = time, discount, 0.0
    sets[0, 0, LAST], sets[0, 0, TAKEN], sets[0, 0, ROUTE] = place, 1 << place, 0
    best, best_route, held = 0.0, 0, 1
    for depth in range(LONGEST):
        old, new, kept, worst, least = depth & 1, 1 - (depth & 1), 0, 0, -1.0
        for one in range(held):
            last, taken = sets[old, one, LAST], sets[old, one, TAKEN]
            time, discount = numbers[old, one, TIME], numbers[old, one, DISCOUNT]
            for stop in range(count):
                arrival = max(time, table[FROM, stop]) + legs[TRAVEL, last, stop]
                if (arrival > table[UNTIL, stop]) | (taken >> stop & 1):
                    continue
                later = min(discount, table[WORTH_FROM, stop]) * legs[DECAY, last, stop]
                value = numbers[old, one, VALUE] + later * table[WORTH, stop]
                route = sets[old, one, ROUTE] | (stop + 1) << (STOP_BITS * depth)
                if value > best:
                    best, best_route = value, route
                rank = value + later * hope
                if rank <= least:
                    continue
                slot = kept if kept < width else worst
                numbers[new, slot, TIME], numbers[new, slot, DISCOUNT] = arrival, later
                numbers[new, slot, VALUE], numbers[new, slot, RANK] = value, rank
                sets[new, slot, LAST], sets[new, slot, TAKEN] = stop, taken | 1 << stop
                sets[new, slot, ROUTE], kept = route, min(kept + 1, width)
                if kept == width:
                    worst = 0
                    for other in range(1, width):
                        if numbers[new, other, RANK] < numbers[new, worst, RANK]:
                            worst = other
                    least = numbers[new, worst, RANK]
        if not (held := kept):
            break
    return best, best_route


@kernel(inline="always")
def first_stop(route: int) -> int:
    return (route & ((1 << STOP_BITS) - 1)) - 1
