"""Points in a plane that lie about as far apart as a matrix of costs says."""

import numpy as np

from ...support.pauses import paused
from .roads import longest_ordinary

LANDMARKS = 200
ROADS_A_PLACE = 20
"""Detours around unusable roads follow this many of the shortest from each place."""
LEAST_CORRELATION = 0.75
"""Of the points' distances with the costs. Road distances pass, and random costs do not."""


def sketch(costs: np.ndarray, least_correlation: float = LEAST_CORRELATION) -> np.ndarray | None:
    """(n, 2), by multidimensional scaling on a sample of landmarks, or None if no points fit."""
    landmarks = np.arange(0, len(costs), -(-len(costs) // LANDMARKS))
    if len(costs) < 3 or costs.min() < 0:
        return None
    inward, outward = (_filled_in(one, landmarks) for one in (costs.T, costs))  # (n, L)
    apart = (inward + outward) / 2
    if not apart.any():
        return None
    squared = (apart / apart.max()) ** 2
    squared -= squared[landmarks].mean(axis=0)
    products = (squared.mean(axis=1, keepdims=True) - squared) / 2
    spreads, axes = np.linalg.eigh(products[landmarks])
    points = products @ axes[:, -2:] / np.sqrt(np.maximum(spreads[-2:], 1e-9))

    others = np.arange(len(costs))[:, None] != landmarks
    shown = np.linalg.norm(points[:, None] - points[landmarks], axis=2)[others]
    shown -= shown.mean()
    real = np.concatenate([inward[others], outward[others]]) / apart.max()
    real -= real.mean()
    twice = np.tile(shown, 2)
    fits = twice @ real >= least_correlation * np.linalg.norm(twice) * np.linalg.norm(real)
    return points if fits else None


def _filled_in(costs: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """(n, L): the costs from each landmark, with a detour for a missing or prohibitive road."""
    direct = costs[landmarks].T
    longest = longest_ordinary(costs)
    if direct.max() <= longest:
        return direct
    with paused():
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra
    count = min(ROADS_A_PLACE, len(costs) - 1)
    starts = np.arange(len(costs)).repeat(count + 1)
    ends = np.argpartition(costs, count, axis=1)[:, : count + 1].ravel()
    usable = costs[starts, ends] <= longest
    starts, ends = starts[usable], ends[usable]
    graph = csr_array((costs[starts, ends], (starts, ends)), costs.shape)
    filled = np.where(direct <= longest, direct, dijkstra(graph, False, landmarks).T)
    return np.minimum(filled, filled.max(where=filled < np.inf, initial=0))
