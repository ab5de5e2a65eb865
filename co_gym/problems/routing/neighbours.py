"""Each place's nearest others, found without a distance matrix."""

import numpy as np

from .distances import GEO, GREAT_CIRCLE, MATRIX, distance_matrix, radians

SMALL = 200
"""Below this, a matrix is quicker than loading and building a k-d tree."""


def neighbour_lists(metric: int, geometry: np.ndarray, count: int) -> np.ndarray:
    """(n, k) with k = min(count, n - 1), nearest first."""
    size = len(geometry)
    count = min(count, size - 1)
    if metric == MATRIX or size < SMALL:
        costs = distance_matrix(metric, geometry)
        np.fill_diagonal(costs, np.inf)
        return np.ascontiguousarray(np.argsort(costs, axis=1, kind="stable")[:, :count])

    from scipy.spatial import KDTree

    points = geometry
    if metric in (GEO, GREAT_CIRCLE):  # chords rank as arcs do
        latitude, longitude = radians(metric, geometry).T
        ring = np.cos(latitude)
        points = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], 1)
    found = KDTree(points).query(points, count + 1)[1]
    # Among coincident places, a place need not come first in its own list, nor be in it at all.
    itself_last = np.argsort(found == np.arange(size)[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, itself_last[:, :count], axis=1).astype(np.int64)
