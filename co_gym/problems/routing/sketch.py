"""Points in a plane that lie about as far apart as a matrix of costs says."""

import numpy as np

LANDMARKS = 200
LEAST_CORRELATION = 0.75
"""Of the points' distances with the costs. Road distances pass, and random costs do not."""


def sketch(costs: np.ndarray) -> np.ndarray | None:
    """(n, 2), by multidimensional scaling on a sample of landmarks, or None if no points fit."""
    landmarks = np.arange(0, len(costs), -(-len(costs) // LANDMARKS))
    apart = (costs[:, landmarks] + costs[landmarks].T) / 2  # (n, L)
    if len(costs) < 3 or apart.min() < 0 or not apart.any():
        return None
    squared = (apart / apart.max()) ** 2
    squared -= squared[landmarks].mean(axis=0)
    products = (squared.mean(axis=1, keepdims=True) - squared) / 2
    spreads, axes = np.linalg.eigh(products[landmarks])
    points = products @ axes[:, -2:] / np.sqrt(np.maximum(spreads[-2:], 1e-9))

    others = np.arange(len(costs))[:, None] != landmarks
    shown = np.linalg.norm(points[:, None] - points[landmarks], axis=2)[others]
    shown -= shown.mean()
    real = np.concatenate([costs[:, landmarks][others], costs[landmarks].T[others]]) / apart.max()
    real -= real.mean()
    twice = np.tile(shown, 2)
    fits = twice @ real >= LEAST_CORRELATION * np.linalg.norm(twice) * np.linalg.norm(real)
    return points if fits else None
