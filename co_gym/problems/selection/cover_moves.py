"""Features of set cover's legal moves.

Most come from belief propagation. It imagines a random cover in which cheaper covers are likelier,
and estimates each set's odds of being in it. An element raises a set's odds by as much as its other
sets are unlikely to cover it.
"""

import math

import numpy as np

from ...support.kernels import kernel
from ..features import squashed

COUNT = 14
SWEEPS = 6
COLDNESS = 5.0
"""A set of the mean cost starts with odds of e to the minus this."""
MOST_ODDS, MOST_BOOST = 1e100, 1e6


@kernel(nogil=True, error_model="numpy", fastmath={"arcp", "contract"})
def move_features(
    element_starts: np.ndarray, element_sets: np.ndarray, costs: np.ndarray, elements: np.ndarray,
    instance: np.ndarray, marks: np.ndarray, gains: np.ndarray, rows: np.ndarray, sets: np.ndarray,
    starts: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(L, COUNT) for the legal `sets` (L,) of the rollouts `rows` (L,)."""
    found, width = np.zeros((len(rows), COUNT), np.float32), costs.shape[1]
    odds, early, rarity, rivalry = (
        np.empty(width), np.empty(width), np.empty(width), np.empty(width)
    )  # fmt: skip
    boosts, cavity = np.empty(element_sets.shape[1]), np.empty(width)
    uncovered = np.empty(element_starts.shape[1], np.int64)
    for group in range(len(starts) - 1):
        first, end = starts[group], starts[group + 1]
        row = rows[first]
        own, unit, left = instance[row], 1e-300, 0
        for element in range(elements[own]):
            uncovered[left] = element
            left += marks[row, width + element, 0] == 0
        for move in range(first, end):
            unit += costs[own, sets[move]] / (end - first)
        for move in range(first, end):
            one = sets[move]
            odds[one] = math.exp(-COLDNESS * min(costs[own, one] / unit, 10.0))
            rarity[one] = rivalry[one] = 0

        for sweep in range(SWEEPS):
            for element in uncovered[:left]:
                low, high = element_starts[own, element], element_starts[own, element + 1]
                anyone, sizes = 1.0, 0
                for entry in range(low, high):
                    one = np.uint64(element_sets[own, entry])
                    cavity[one] = odds[one] / boosts[entry] if sweep else odds[one]
                    anyone, sizes = anyone * (1 + cavity[one]), sizes + gains[row, one]
                anyone = min(anyone, MOST_ODDS**2)
                for entry in range(low, high):
                    one = np.uint64(element_sets[own, entry])
                    boost = min(anyone / max(anyone - 1 - cavity[one], 1e-12), MOST_BOOST)
                    # Undamped, the first elements would decide all, and the odds would swing.
                    boosts[entry] = math.sqrt(boost * boosts[entry] if sweep else boost)
                    odds[one] = min(cavity[one] * boosts[entry], MOST_ODDS)
                    if not sweep:
                        rarity[one] += 1 / (high - low - 0.9)
                        rivalry[one] += gains[row, one] / sizes
            if sweep == 1:
                early[:] = odds

        top_odds = top_early = top_gain = top_rarity = top_rivalry = -np.inf
        for move in range(first, end):
            one = sets[move]
            price = costs[own, one] / unit + 0.01
            odds[one], early[one] = math.log(odds[one]), math.log(early[one])
            top_odds, top_early = max(top_odds, odds[one]), max(top_early, early[one])
            top_gain = max(top_gain, gains[row, one] / price)
            top_rarity = max(top_rarity, rarity[one] / price)
            top_rivalry = max(top_rivalry, rivalry[one] / price)
        for move in range(first, end):
            one = sets[move]
            price, gain = costs[own, one] / unit + 0.01, gains[row, one]
            found[move, 0] = squashed(odds[one] / 3)
            found[move, 1] = squashed(odds[one] - top_odds)
            found[move, 2] = squashed((odds[one] - top_odds) / 5)
            found[move, 3] = squashed((early[one] - top_early) / 2)
            found[move, 4] = squashed((odds[one] - early[one]) / 2)
            found[move, 5] = gain / price / top_gain
            found[move, 6] = rarity[one] / price / top_rarity
            found[move, 7] = rivalry[one] / price / top_rivalry
            found[move, 8] = squashed(rivalry[one] / price - 1)
            found[move, 9] = squashed(price - 1)
            found[move, 10] = squashed(gain / 5)
            found[move, 11] = gain / left
            found[move, 12] = squashed(rarity[one] / gain)
            found[move, 13] = left / elements[own]
    return found
