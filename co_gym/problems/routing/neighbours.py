"""Each place's nearest others, found without a distance matrix."""

import numpy as np

from ...support.kernels import kernel
from ...support.pauses import paused
from .distances import GEO, GREAT_CIRCLE, MATRIX, distance_matrix, radians

SMALL = 200
"""Below this, a matrix is quicker than loading and building a k-d tree."""
MOST_COINCIDENT = 100
"""A k-d tree cannot divide coincident places, and would compare every pair of them."""


def neighbour_lists(metric: int, geometry: np.ndarray, count: int) -> np.ndarray:
    """(n, k) with k = min(count, n - 1), nearest first."""
    size = len(geometry)
    count = min(count, size - 1)
    if metric == MATRIX or size < SMALL:
        costs = geometry if metric == MATRIX else distance_matrix(metric, geometry)
        farthest = np.concatenate([
            np.partition(costs[row : row + SMALL], count)[:, count] for row in range(0, size, SMALL)
        ])  # fmt: skip
        near = _within(costs, farthest, count)
        ranks = np.argsort(np.take_along_axis(costs, near, axis=1), axis=1, kind="stable")
        return np.take_along_axis(near, ranks, axis=1)

    with paused():
        from scipy.spatial import KDTree
    points = geometry
    if metric in (GEO, GREAT_CIRCLE):  # chords rank as arcs do
        latitude, longitude = radians(metric, geometry).T
        ring = np.cos(latitude)
        points = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], 1)
    tree = KDTree(_told_apart(points, geometry))
    found = np.empty((size, count + 1), np.int64)
    found[tree.indices] = tree.query(tree.data[tree.indices], [*range(1, count + 2)])[
        1
    ]  # stays in cache
    # Among coincident places, a place need not come first in its own list, nor be in it at all.
    itself = found == np.arange(size)[:, None]
    itself[:, -1] |= ~itself.any(axis=1)
    return found[~itself].reshape(size, count)


def _told_apart(points: np.ndarray, geometry: np.ndarray) -> np.ndarray:
    """If many places coincide, `points` with one more coordinate, too small to matter."""
    if np.unique(geometry @ [1, 1j], return_counts=True)[1].max() <= MOST_COINCIDENT:
        return points
    return np.column_stack([points, 1e-150 * np.arange(len(points))])


@kernel(nogil=True)
def _within(costs: np.ndarray, farthest: np.ndarray, count: int) -> np.ndarray:
    """(n, count): each place's others that are nearer than its `farthest`, then those as far."""
    near = np.empty((len(costs), count), np.int64)
    for a in range(len(costs)):
        found = 0
        for as_far in (False, True):
            for b in range(len(costs)):
                if found == count:
                    break
                if (costs[a, b] == farthest[a] if as_far else costs[a, b] < farthest[a]) and a != b:
                    near[a, found] = b
                    found += 1
    return near
