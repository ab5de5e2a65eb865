"""Bounds on a sum of some of `weights`. If those are all whole, so is the sum."""

import math

import numpy as np


def whole_below(upper: float, weights: np.ndarray) -> float:
    return upper if (weights % 1).any() else math.floor(upper + 1e-6 + 1e-9 * abs(upper))


def whole_above(lower: float, weights: np.ndarray) -> float:
    return -whole_below(-lower, weights)
