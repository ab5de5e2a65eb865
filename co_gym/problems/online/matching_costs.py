"""Each slot's opportunity cost: the weight that the rest of the day loses if it is given away now.

The exact cost needs a value for every set of free slots. This is a mean-field estimate, which takes
slots to be free independently of each other. It cuts the rest of the day into stages, and repeats
two passes. Backwards, a slot's cost grows by what each type would gain from it, beyond the type's
next best slot that may still be free. Forwards, those choices give its chance of being free.

Shapes: K types, n slots, E pairs of a type and a free slot that it fits.
"""

import numpy as np

from ...support.kernels import kernel

COST, EARLIER_COST, TAKERS, FIRST_CHOICES, REPLACEABLE, CONTESTED = range(6)
"""The rows of an outlook. Beside the cost, and that of the sweep before: the arrivals expected to
take the slot if it stayed free; those among them that like it best; the gain that their other
slots would make up; and the gain that is lost because they have a better slot."""
FIRST_GUESS = 1.5
"""Of the takers of a slot in a day."""
MOST_SWEEPS, MOST_WORK = 30, 3e7
"""Work is counted in pairs. The limit keeps a decision under a second on the largest instances."""
_FAST = {"reassoc", "contract", "nsz"}


@kernel(nogil=True, fastmath=_FAST, error_model="numpy")
def outlook(
    weights: np.ndarray, rates: np.ndarray, free: np.ndarray, left: float, stages: int,
    tolerance: float,
) -> np.ndarray:  # fmt: skip
    """(6, n), for `weights` (K, n) and `rates` (K,), with the share `left` of the day to come. The
    sweeps end once the costs change by less than the share `tolerance`."""
    starts, slots, values, coming = _pairs(weights, rates * (left / stages), free)
    found, chances = np.zeros((6, len(free))), np.empty((stages, len(free)))
    # At each stage, from the day's last: each type's slots that it would take, the best first.
    choices = np.empty((stages, starts[len(coming)]), np.uint32)
    wanted = np.empty((stages, len(coming)), np.int64)
    for stage in range(stages):
        chances[stage] = np.exp(-FIRST_GUESS * left * (1 - (stage + 0.5) / stages))
    for sweep in range(min(MOST_SWEEPS, 1 + int(MOST_WORK / (1 + choices.size)))):
        if sweep:  # only part of the way, or like slots would take turns at being chosen
            _forwards(starts, coming, choices, wanted, chances, 2 / (1 + sweep))
        _backwards(starts, slots, values, coming, choices, wanted, chances, found)
        change = total = 0.0
        for slot in range(len(free)):
            change += abs(found[COST, slot] - found[EARLIER_COST, slot])
            total += found[COST, slot]
        if change <= tolerance * total:
            break
    return found


@kernel(nogil=True, fastmath=_FAST, error_model="numpy")
def _backwards(
    starts: np.ndarray, slots: np.ndarray, values: np.ndarray, coming: np.ndarray,
    choices: np.ndarray, wanted: np.ndarray, chances: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    """From the `chances` (stages, n) of being free, write the `choices` and what is `found`."""
    count, cost = found.shape[1], found[COST]
    gains, takers = np.zeros(count), np.zeros(count)
    surplus, reached = np.empty(count), np.empty(count)
    for slot in range(count):
        found[EARLIER_COST, slot], cost[slot] = cost[slot], 0
    found[TAKERS:] = 0
    for stage in range(len(chances)):
        for kind in range(len(coming)):
            first, share, fallback = starts[kind], coming[kind], 0.0
            ranks = wanted[stage, kind] = _ranked(
                slots, values, first, starts[kind + 1], cost, surplus
            )
            if ranks:
                found[FIRST_CHOICES, slots[first]] += share
            for rank in range(ranks):
                slot = choices[stage, first + rank] = slots[first + rank]
                reached[rank] = share  # those who find every better slot taken
                share *= 1 - chances[stage, slot]
            for rank in range(ranks - 1, -1, -1):
                slot, gain = slots[first + rank], surplus[rank] - fallback
                gains[slot] += reached[rank] * gain
                takers[slot] += reached[rank]
                found[REPLACEABLE, slot] += reached[rank] * fallback
                found[CONTESTED, slot] += (coming[kind] - reached[rank]) * gain
                fallback += chances[stage, slot] * gain
        for slot in range(count):
            # A rising cost leaves less to gain. The factor is near (1 - exp(-x)) / x.
            x = takers[slot]
            cost[slot] += gains[slot] * (6 + x) / (6 + x * (4 + x))
            found[TAKERS, slot] += x
            gains[slot] = takers[slot] = 0


@kernel(nogil=True, fastmath=_FAST, error_model="numpy")
def _forwards(
    starts: np.ndarray, coming: np.ndarray, choices: np.ndarray, wanted: np.ndarray,
    chances: np.ndarray, step: float,
) -> None:  # fmt: skip
    """Move the `chances` by the share `step` towards those that the `choices` give."""
    free = np.ones(chances.shape[1])
    for stage in range(len(chances) - 1, -1, -1):
        for slot in range(len(free)):
            chances[stage, slot] += step * (free[slot] / 2 - chances[stage, slot])
        for kind in range(len(coming)):
            x = coming[kind]  # those whom no better slot has taken
            for rank in range(wanted[stage, kind]):
                slot = choices[stage, starts[kind] + rank]
                taken = free[slot] * (1 - 1 / (1 + x * (1 + x * (0.5 + x / 6))))  # 1 - exp(-x)
                free[slot] -= taken
                x -= taken
        for slot in range(len(free)):
            chances[stage, slot] += step * free[slot] / 2


@kernel(nogil=True)
def _pairs(
    weights: np.ndarray, rates: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For the types that fit a free slot: where each one's pairs start; the pairs' slots (E,) and
    weights (E,); and the types' rates."""
    open_slots = np.empty(len(free), np.uint64)
    count = 0
    for slot in range(len(free)):
        open_slots[count] = slot
        count += free[slot]
    starts, coming = np.zeros(len(rates) + 1, np.int64), np.empty(len(rates))
    slots, values = np.empty(len(rates) * count, np.uint64), np.empty(len(rates) * count)
    pairs = kinds = 0
    for kind in range(len(rates)):
        for slot in open_slots[:count]:
            if weights[kind, slot] > 0:
                slots[pairs], values[pairs] = slot, weights[kind, slot]
                pairs += 1
        if pairs > starts[kinds]:
            coming[kinds], starts[kinds + 1] = rates[kind], pairs
            kinds += 1
    return starts, slots, values, coming[:kinds]


@kernel(nogil=True, inline="always")
def _ranked(
    slots: np.ndarray, values: np.ndarray, first: int, end: int, costs: np.ndarray,
    surplus: np.ndarray,
) -> int:  # fmt: skip
    """Bring to the front of one type's pairs those whose weight exceeds the cost, best first, and
    count them. The order seldom changes from one stage to the next, so insertion is quick."""
    wanted = 0
    for pair in range(first, end):
        slot, value = slots[pair], values[pair]
        own = value - costs[slot]
        if own > 0:
            rank = wanted
            slots[pair], values[pair] = slots[first + rank], values[first + rank]
            while rank and surplus[rank - 1] < own:
                surplus[rank], at = surplus[rank - 1], first + rank
                slots[at], values[at] = slots[at - 1], values[at - 1]
                rank -= 1
            surplus[rank], slots[first + rank], values[first + rank] = own, slot, value
            wanted += 1
    return wanted
