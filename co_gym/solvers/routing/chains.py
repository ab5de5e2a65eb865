"""The search for one improving Lin–Kernighan move, as a chain of 3-opt steps.

A chain only cuts legs of the tour as it stands, and never one that it has added. So it is a single
k-opt move at every depth, the tour is not touched until one gains, and failure needs no undoing.
"""

from collections import namedtuple

import numpy as np

from ...support.kernels import PLAIN, kernel
from .k_opt import Costs, Move, Tour, city_at, closes, leg_cost

STEP = 2
"""The legs that a step cuts. With the one that the chain is open at, it is a 3-opt move, of
which Or-opt is a case. 5-opt steps find better first tours, but leave time for far fewer kicks."""
MOST_CUTS = 1 + 12 * STEP

Candidates = namedtuple("Candidates", "cities costs")
"""Both (n, k): the cities that a chain may join each city to, cheapest first."""
Chain = namedtuple("Chain", "entries best gains tried is_cut closing closing_for")
"""For each cut: the end it is entered at, that of the best step so far, the gain before it, and
the choices tried. For each leg: whether it is cut. For each city: its cost to `closing_for`."""


def new_chain(size: int) -> Chain:
    entries, best, tried = np.zeros((3, MOST_CUTS), np.int64)
    is_cut, unknown = np.zeros(size, np.bool_), np.full(size, -1)
    return Chain(entries, best, np.zeros(MOST_CUTS), tried, is_cut, np.zeros(size), unknown)


@kernel(**PLAIN)
def find_move(
    costs: Costs, near: Candidates, tour: Tour, chain: Chain, move: Move, start: int, noise: float
) -> tuple[float, int, int]:
    """Look for a move that begins by cutting a leg at the end `start`, and write it into `move`.
    Returns its gain and its number of cuts, or zeros; and the number of choices looked at."""
    order, position, legs = tour
    entries, best, gains, tried, is_cut, closing, closing_for = chain
    size, choices, home = len(order), 2 * near.cities.shape[1], city_at(order, start)
    entries[0], gains[1], is_cut[start >> 1] = start, legs[start >> 1], True
    fixed = depth = 1
    saved, count, work, best_gain, tried[1] = 0.0, 0, 0, 0.0, 0
    tip = city_at(order, start ^ 1)
    while True:
        choice = tried[depth]
        rank = choice >> 1
        gain = gains[depth] - near.costs[tip, rank] if choice < choices else 0.0
        if gain <= noise:
            if depth > fixed:
                depth -= 1
                is_cut[entries[depth] >> 1] = False
            elif best_gain > 0 and fixed + 2 * STEP <= MOST_CUTS:  # go on from the best step
                for index in range(fixed, fixed + STEP):
                    entries[index], is_cut[best[index] >> 1] = best[index], True
                fixed = depth = fixed + STEP
                gains[depth], tried[depth], best_gain = best_gain, 0, 0.0
            else:
                break
            tip = city_at(order, entries[depth - 1] ^ 1)
            continue

        at = position[near.cities[tip, rank]]
        apart = abs(at - position[tip])
        if apart in (1, size - 1):
            tried[depth] = choice + 2
            continue
        tried[depth] = choice + 1
        entry = 2 * at - (choice & 1)  # the leg after that city, and then the one before it
        entry = entry if entry >= 0 else 2 * size - 1
        if is_cut[entry >> 1]:
            continue
        work += 1
        entries[depth], onward = entry, city_at(order, entry ^ 1)
        gain += legs[entry >> 1]
        if closing_for[onward] != home:
            closing[onward], closing_for[onward] = leg_cost(costs, onward, home), home
        if gain - closing[onward] > noise and closes(entries, depth + 1, move):
            saved, count = gain - closing[onward], depth + 1
            break
        if gain <= near.costs[onward, 0]:
            continue
        if depth + 1 < fixed + STEP:
            is_cut[entry >> 1], depth, tip = True, depth + 1, onward
            gains[depth], tried[depth] = gain, 0
        elif gain > best_gain and closes(entries, depth + 1, move):
            best_gain = gain
            for index in range(fixed, depth + 1):
                best[index] = entries[index]
    for index in range(depth):
        is_cut[entries[index] >> 1] = False
    return saved, count, work
