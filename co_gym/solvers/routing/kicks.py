"""The inner loop of iterated Lin–Kernighan: kick the tour, repair it, and keep or undo the result.

All of its state is in arrays, so it can stop after any amount of work and go on later.
"""

from collections import namedtuple

import numpy as np

from ...support.kernels import PLAIN, kernel
from .chains import Candidates, Chain, find_move
from .k_opt import Costs, Move, Tour, city_at, copy_legs, leg_cost, make

JOURNAL_LENGTH = 64
COPIES_A_CHOICE = 4
"""Moving this many cities is about as much work as looking at one choice in a chain."""

Progress = namedtuple("Progress", "waiting is_waiting journal counters amounts")
"""A ring (n,) of the cities to start chains from; whether each is in it; the runs of legs
(JOURNAL_LENGTH, 2) that differ from the kept tour's; and the numbers named below."""
FIRST_WAITING, WAITING, JOURNALLED, KICKS = range(4)
EXCESS, ALLOWANCE = range(2)
"""How much longer the tour is than the kept one, and how much longer it may be to replace it."""


def new_progress(order: np.ndarray) -> Progress:
    """With every city waiting."""
    journal, counters = np.zeros((JOURNAL_LENGTH, 2), np.int64), np.zeros(4, np.int64)
    counters[WAITING] = len(order)
    return Progress(order.copy(), np.ones(len(order), np.bool_), journal, counters, np.zeros(2))


@kernel(**PLAIN)
def advance(
    costs: Costs, near: Candidates, tour: Tour, kept: Tour, spare: Tour, chain: Chain, move: Move,
    progress: Progress, noise: float, kicks: np.ndarray, allowances: np.ndarray, work: int,
) -> int:  # fmt: skip
    """Search until `work` is done, or the `kicks` (K, 4) have all been made and repaired. Each
    names the cities to cut the tour after. Returns how many were made."""
    waiting, is_waiting, journal, counters, amounts = progress
    size, made = len(waiting), 0
    while work > 0:
        gain, count = 0.0, 0
        if counters[WAITING]:
            city = waiting[counters[FIRST_WAITING]]
            counters[FIRST_WAITING] = (counters[FIRST_WAITING] + 1) % size
            counters[WAITING] -= 1
            is_waiting[city] = False
            # A repair that is back at the kept length has found the kept tour, or one as good.
            # Nor does a repair begin at a leg of the kept tour, where a chain has already failed.
            kicked = counters[KICKS] > 0
            for side in range(0 if kicked and abs(amounts[EXCESS]) <= noise else 2):
                start = (2 * tour.position[city] - side) % (2 * size)
                apart = abs(kept.position[city] - kept.position[city_at(tour.order, start ^ 1)])
                if count == 0 and not (kicked and apart in (1, size - 1)):
                    gain, count, looked_at = find_move(costs, near, tour, chain, move, start, noise)
                    work -= looked_at + 1
        else:
            better = amounts[EXCESS] <= amounts[ALLOWANCE] + noise
            source, target = (tour, kept) if better else (kept, tour)
            for entry in range(counters[JOURNALLED]):
                copy_legs(source, target, journal[entry, 0], journal[entry, 1])
            counters[JOURNALLED], amounts[EXCESS] = 0, 0.0
            if made == len(kicks):
                break
            gain, count = _double_bridge(costs, tour, kicks[made], move)
            amounts[ALLOWANCE], made = allowances[made], made + 1
            counters[KICKS] += 1
        if count == 0:
            continue

        for slot in range(2 * count):
            city = city_at(tour.order, 2 * move.cuts[slot >> 1] + (slot & 1))
            if not is_waiting[city]:
                waiting[(counters[FIRST_WAITING] + counters[WAITING]) % size] = city
                is_waiting[city] = True
                counters[WAITING] += 1
        first, changed = make(costs, tour, move, count, spare)
        amounts[EXCESS] -= gain
        work -= changed // COPIES_A_CHOICE
        if counters[JOURNALLED] == JOURNAL_LENGTH:
            counters[JOURNALLED], changed = 0, size
        journal[counters[JOURNALLED], 0], journal[counters[JOURNALLED], 1] = first, changed
        counters[JOURNALLED] += 1
    return made


@kernel(**PLAIN)
def _double_bridge(costs: Costs, tour: Tour, cities: np.ndarray, move: Move) -> tuple[float, int]:
    """Write the move that turns the stretches A B C D into A D C B, which no chain can undo in one.
    Returns its gain and its four cuts, or zeros if two of the `cities` are the same."""
    for city in cities:
        rank = same = 0
        for other in cities:
            rank += tour.position[other] < tour.position[city]
            same += other == city
        if same > 1:
            return 0.0, 0
        move.cuts[rank] = tour.position[city]
    gain = 0.0
    for rank in range(4):
        across = rank ^ 2
        move.partners[2 * rank], move.partners[2 * across + 1] = 2 * across + 1, 2 * rank
        joined = city_at(tour.order, 2 * move.cuts[across] + 1)
        gain += tour.legs[move.cuts[rank]] - leg_cost(costs, tour.order[move.cuts[rank]], joined)
    return gain, 4
