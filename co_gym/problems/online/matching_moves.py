"""What the scorer reads of each move in online matching.

A move's surplus is its weight less the slot's estimated opportunity cost, and 0 for declining. The
other features describe the competition for the slot, from which the scorer learns where that
estimate errs. None depends on the unit of weight, or on slots that are already taken.
"""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed
from .matching_costs import (
    CONTESTED,
    COST,
    EARLIER_COST,
    FIRST_CHOICES,
    REPLACEABLE,
    TAKERS,
    outlook,
)

COUNT = 13
ROUGH, FINE = (6, 0.03), (16, 0.003)
"""An outlook's stages and tolerance. Most decisions are plain from the quick, rough one."""
CLOSE = 0.05
"""The fine one is needed where two moves' surpluses differ by less than this share of a cost."""


@kernel(nogil=True, error_model="numpy")
def move_features(
    weights: np.ndarray, rates: np.ndarray, instance: np.ndarray, free: np.ndarray,
    left: np.ndarray, types: np.ndarray, rows: np.ndarray, actions: np.ndarray,
) -> np.ndarray:  # fmt: skip
    features, end = np.zeros((len(rows), COUNT), np.float32), 0
    while end < len(rows):
        first, row = end, rows[end]  # a rollout's first move declines
        while end < len(rows) and rows[end] == row:
            end += 1
        features[first, 0] = 1
        if end == first + 1:
            continue
        own = instance[row]
        offered = weights[own, types[row]]
        view = outlook(weights[own], rates[own], free[row], left[row], *ROUGH)
        if _is_close(offered, view[COST], actions[first + 1 : end] - 1):
            view = outlook(weights[own], rates[own], free[row], left[row], *FINE)
        best, unit = 0.0, 0.0
        for move in range(first + 1, end):
            best = max(best, offered[actions[move] - 1] - view[COST, actions[move] - 1])
        for move in range(first + 1, end):
            slot = actions[move] - 1
            # The unit is the cost of the slots that are in the running, or failing that a weight.
            behind = (best - offered[slot] + view[COST, slot]) / (offered[slot] + view[COST, slot])
            unit = max(unit, max(view[COST, slot], 0.01 * offered[slot]) / (1 + 20 * behind) ** 2)
        unit = max(unit, 1e-300)
        for move in range(first, end):
            slot, shortfall = actions[move] - 1, best
            if move > first:
                cost = view[COST, slot]
                shortfall -= offered[slot] - cost
                whole = cost + 1e-6 * unit
                features[move, 1] = squashed(cost / unit)
                features[move, 2] = squashed(20 * (cost - view[EARLIER_COST, slot]) / unit)
                features[move, 3] = squashed(view[TAKERS, slot])
                features[move, 4] = squashed(view[FIRST_CHOICES, slot])
                features[move, 5] = squashed(view[TAKERS, slot] - view[FIRST_CHOICES, slot])
                features[move, 6] = squashed(4 * view[REPLACEABLE, slot] / whole)
                features[move, 7] = squashed(4 * view[CONTESTED, slot] / whole)
                features[move, 8] = squashed(view[REPLACEABLE, slot] / unit)
                features[move, 9] = squashed(view[CONTESTED, slot] / unit)
            features[move, 10] = min(1.0, 10 * shortfall / unit)
            features[move, 11] = min(1.0, 3 * shortfall / unit)
            features[move, 12] = squashed(shortfall / unit)
    return features


@kernel(nogil=True)
def _is_close(offered: np.ndarray, costs: np.ndarray, slots: np.ndarray) -> bool:
    """Whether the best move, among declining and the `slots`, could be another one."""
    leader = slots[np.argmax(offered[slots] - costs[slots])]
    best = offered[leader] - costs[leader]
    if abs(best) <= CLOSE * costs[leader]:
        return True
    for slot in slots:
        if slot != leader and max(best, 0) - offered[slot] + costs[slot] <= CLOSE * costs[slot]:
            return True
    return False
