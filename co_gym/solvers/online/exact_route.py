"""The best route through requests with time windows, proved by labelling.

A label is a partial route. One label beats another at the same request if it is there no later,
and is still ahead after giving up the prizes that it has used and the other could yet reach.
"""

import heapq
import math

import numpy as np

from ...problems.online.day import length
from ...problems.online.day_routes import AT_X, AT_Y, FROM, UNTIL, WORTH
from ...support.kernels import kernel
from ..bits import lowest_bit

MOST_REQUESTS = 62
"""A set of them is the bits of an integer."""
TIME, VALUE, DISCOUNT, BEST_SO_FAR = range(4)
PLACE, TAKEN, REACHABLE, FIRST, EARLIER, COMPARED = range(6)


@kernel(nogil=True, error_model="numpy")
def exact_route(table: np.ndarray, rate: float, most_labels: int) -> tuple[float, int]:
    """The greatest sum of prizes, each discounted at `rate`, and that route's first stop or -1.
    The value is -1 if the proof needs more than `most_labels`.

    `table` (5, n) has the rows of `day_routes`. The vehicle is at the origin at time 0, and may
    set out for a request before its release.
    """
    count = table.shape[1]
    travel = np.empty((count + 1, count))
    for stop in range(count):
        x, y = table[AT_X, stop], table[AT_Y, stop]
        travel[count, stop] = length(x, y)
        for other in range(count):
            travel[other, stop] = length(x - table[AT_X, other], y - table[AT_Y, other])
    numbers, sets = np.empty((most_labels, 4)), np.empty((most_labels, 6), np.int64)
    latest = np.full(count + 1, -1)  # at each place, the last label that was settled
    numbers[0, TIME], numbers[0, VALUE], numbers[0, DISCOUNT] = 0.0, 0.0, 1.0
    sets[0, PLACE], sets[0, TAKEN], sets[0, FIRST], sets[0, COMPARED] = count, 0, -1, -1
    sets[0, REACHABLE] = _reachable(table, travel, count, 0.0, (1 << count) - 1)[0]
    waiting, made, best, best_first = [(0.0, 0)], 1, 0.0, -1
    while waiting:
        time, label = heapq.heappop(waiting)
        place = sets[label, PLACE]
        if _is_beaten(table, numbers, sets, label, latest[place], sets[label, COMPARED]):
            continue
        earlier = numbers[latest[place], BEST_SO_FAR] if latest[place] >= 0 else 0.0
        numbers[label, BEST_SO_FAR] = max(numbers[label, VALUE], earlier)
        sets[label, EARLIER], latest[place] = latest[place], label

        soonest, quickest, stops = np.inf, -1, sets[label, REACHABLE]
        while stops:
            stop, stops = lowest_bit(stops), stops & (stops - 1)
            arrival = max(time + travel[place, stop], table[FROM, stop])
            if arrival < soonest:
                soonest, quickest = arrival, stop
        stops = sets[label, REACHABLE]
        while stops:
            stop, stops = lowest_bit(stops), stops & (stops - 1)
            arrival = max(time + travel[place, stop], table[FROM, stop])
            if stop != quickest and soonest + travel[quickest, stop] <= arrival:
                continue  # another request fits in before this one, at no cost
            if made == most_labels:
                return -1.0, -1
            discount = math.exp(-rate * arrival)
            value = numbers[label, VALUE] + discount * table[WORTH, stop]
            first = stop if place == count else sets[label, FIRST]
            if value > best:
                best, best_first = value, first
            others = sets[label, REACHABLE] & ~(1 << stop)
            reachable, left = _reachable(table, travel, stop, arrival, others)
            numbers[made, TIME], numbers[made, VALUE] = arrival, value
            numbers[made, DISCOUNT], sets[made, PLACE], sets[made, FIRST] = discount, stop, first
            sets[made, TAKEN], sets[made, REACHABLE] = sets[label, TAKEN] | 1 << stop, reachable
            sets[made, COMPARED] = latest[stop]
            hopeless = value + discount * left <= best
            if not (hopeless or _is_beaten(table, numbers, sets, made, latest[stop], -1)):
                heapq.heappush(waiting, (arrival, made))
                made += 1
    return best, best_first


@kernel(_nrt=False)
def _reachable(
    table: np.ndarray, travel: np.ndarray, place: int, time: float, stops: int
) -> tuple[int, float]:
    """Those of the `stops` that can still be served, and their prizes' sum."""
    reachable, total = 0, 0.0
    while stops:
        stop, stops = lowest_bit(stops), stops & (stops - 1)
        if time + travel[place, stop] <= table[UNTIL, stop]:
            reachable, total = reachable | 1 << stop, total + table[WORTH, stop]
    return reachable, total


@kernel(_nrt=False)
def _is_beaten(
    table: np.ndarray, numbers: np.ndarray, sets: np.ndarray, label: int, rival: int, end: int
) -> bool:
    """By any settled label from `rival` back to, but without, `end`. All of them are earlier."""
    value, discount = numbers[label, VALUE], numbers[label, DISCOUNT]
    while rival != end and numbers[rival, BEST_SO_FAR] >= value:
        lead, used = numbers[rival, VALUE] - value, sets[rival, TAKEN] & sets[label, REACHABLE]
        while used and lead >= 0:
            lead, used = lead - discount * table[WORTH, lowest_bit(used)], used & (used - 1)
        if lead >= 0:
            return True
        rival = sets[rival, EARLIER]
    return False
