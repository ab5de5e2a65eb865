"""What float64 lets a solver claim about a sum of some of its weights."""

import math

import numpy as np

from ..problems.inputs import EPSILON, MAX_EXACT, gaps

TOO_FINE = "the numbers differ in too late a digit, for the size of their sums, to allow a proof"
LEAST_BLUR = 1e-290
"""Below this, products lose digits."""
CHANCE_SHARE = 0.01
"""Among many numbers, this share may be nearly equal to another by chance."""


def are_whole(weights: np.ndarray) -> bool:
    return bool((weights == np.rint(weights)).all())


def as_integers(weights: np.ndarray) -> tuple[list[int], int]:
    """The weights as exact integers over one power of two, and that power."""
    ratios = [weight.as_integer_ratio() for weight in weights.tolist()]
    scale = max((below for _, below in ratios), default=1)
    return [above * (scale // below) for above, below in ratios], scale


def rounding_blur(weights: np.ndarray, total: float | None = None) -> float:
    """How far rounding can move a sum of `weights`, whose sizes add up to at most `total`."""
    total = float(np.abs(weights).sum()) if total is None else total
    if total < MAX_EXACT and are_whole(weights):
        return 0.0
    return max(EPSILON * len(weights) * total, LEAST_BLUR)


def can_prove(weights: np.ndarray, blur: float) -> bool:
    """Whether a search that compares sums only to within `blur` can tell the weights apart.

    Sums of whole weights differ by 1 or more, so there the proof is exact.
    """
    if are_whole(weights):
        return blur < 0.5
    return int(np.count_nonzero(gaps(weights) < 2 * blur)) <= CHANCE_SHARE * len(weights)


def whole_below(upper: float, weights: np.ndarray) -> float:
    """An upper bound, widened by what rounding may have cost it. If the weights are all whole, so
    is their sum."""
    if not are_whole(weights):
        return upper + rounding_blur(weights)
    return math.floor(upper + 1e-6 + 1e-14 * abs(upper))


def whole_above(lower: float, weights: np.ndarray) -> float:
    return -whole_below(-lower, weights)
