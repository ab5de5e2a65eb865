"""A k-opt move on a tour that is held as an array: whether it leaves one cycle, and making it.

Leg e runs from position e to the next. Its *ends* are numbered 2e, at the earlier city, and 2e + 1.
A move cuts k legs. Taken in the tour's order, the two ends of the r-th cut are the *slots* 2r and
2r + 1, and the move joins each slot to a partner.
"""

from collections import namedtuple

import numpy as np

from ...problems.routing.distances import distance
from ...support.kernels import PLAIN, kernel

Costs = namedtuple("Costs", "metric geometry penalties")
"""A leg costs its distance plus its two cities' penalties, which changes all tours alike."""
Tour = namedtuple("Tour", "order position legs")
"""The city at each position, each city's position, and each leg's cost. All are (n,)."""
Move = namedtuple("Move", "cuts partners")
"""The legs to cut (k,), ascending, and each slot's partner (2k,)."""


@kernel(**PLAIN)
def leg_cost(costs: Costs, a: int, b: int) -> float:
    return distance(costs.metric, costs.geometry, a, b) + (costs.penalties[a] + costs.penalties[b])


@kernel(**PLAIN)
def city_at(order: np.ndarray, end: int) -> int:
    position = (end + 1) >> 1
    return order[position if position < len(order) else 0]


@kernel(**PLAIN)
def closes(entries: np.ndarray, count: int, move: Move) -> bool:
    """Write a sequential move into `move`, and say whether it gives a tour. It enters `count` legs
    at the ends `entries`, and joins the other end of each to the next entry."""
    cuts, partners = move
    first = last = 0
    for index in range(count):
        entry, rank = entries[index], 0
        for other in range(count):
            rank += entries[other] < entry
        cuts[rank], slot = entry >> 1, 2 * rank + (entry & 1)
        if index:
            partners[slot], partners[last] = last, slot
        else:
            first = slot
        last = slot ^ 1
    partners[first], partners[last] = last, first
    stretches, slot = 1, partners[0]
    while slot != 2 * count - 1:
        stretches, slot = stretches + 1, partners[slot + 1 if slot & 1 else slot - 1]
    return stretches == count


@kernel(**PLAIN)
def make(costs: Costs, tour: Tour, move: Move, count: int, spare: Tour) -> tuple[int, int]:
    """The longest stretch between two cuts stays, and the others are written anew after it.
    Returns the first leg that changed, and how many did."""
    order, legs, (cuts, partners), size = tour.order, tour.legs, move, len(tour.order)
    staying, longest = 0, cuts[0] + size - cuts[count - 1]
    for rank in range(1, count):
        if cuts[rank] - cuts[rank - 1] > longest:
            staying, longest = rank, cuts[rank] - cuts[rank - 1]

    slot, previous, written = 2 * staying, order[cuts[staying]], 0
    while True:  # the walk ends on the first city of the stretch that stays
        entered = partners[slot]
        way = 1 if entered & 1 else -1
        slot = (entered + way) % (2 * count)
        at = (cuts[entered >> 1] + (entered & 1)) % size
        last = (cuts[slot >> 1] + (slot & 1)) % size
        spare.legs[written] = leg_cost(costs, previous, order[at])
        while True:
            spare.order[written] = previous = order[at]
            written += 1
            if at == last or slot == 2 * staying:
                break
            onward = at + way
            onward = 0 if onward == size else size - 1 if onward < 0 else onward
            spare.legs[written], at = legs[at if way == 1 else onward], onward
        if slot == 2 * staying:
            break

    at = cuts[staying]
    for index in range(written):
        legs[at] = spare.legs[index]
        at = at + 1 if at + 1 < size else 0
        order[at], tour.position[spare.order[index]] = spare.order[index], at
    return cuts[staying], written


@kernel(**PLAIN)
def copy_legs(source: Tour, target: Tour, first: int, count: int) -> None:
    """Each leg, with the city that it leads to."""
    at = first
    for _ in range(count):
        target.legs[at] = source.legs[at]
        at = at + 1 if at + 1 < len(source.order) else 0
        target.order[at], target.position[source.order[at]] = source.order[at], at
