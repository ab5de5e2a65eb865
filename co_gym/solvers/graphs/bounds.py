"""What the exact graph solvers need in order to stop early with something to show."""

import math

import numpy as np

from ..base import Budget


def budget_share(budget: Budget, share: float) -> Budget:
    return Budget(budget.left * share, budget.seed)


def tightened(bound: float, weights: np.ndarray) -> float:
    """An upper bound on a sum of some of `weights`, rounded down if they are all whole."""
    return bound if (weights % 1).any() else math.floor(bound + 1e-6 + 1e-9 * abs(bound))
