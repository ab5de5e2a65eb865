"""An order of points that keeps near ones together, in almost no time."""

import numpy as np

BITS = 24


def along_curve(points: np.ndarray) -> np.ndarray:
    """The indices of `points` (n, 2) in the order of a Hilbert curve over their bounding square."""
    shifted = points - points.min(axis=0)
    x, y = (shifted / (shifted.max() or 1) * (2**BITS - 1)).astype(np.int64).T
    keys = np.zeros(len(points), np.int64)
    for bit in reversed(range(BITS)):
        right, up = x >> bit & 1, y >> bit & 1
        keys = 4 * keys + (3 * right ^ up)
        # In the two lower quarters, the curve is mirrored along a diagonal.
        x, y = np.where(up, x, y ^ -right), np.where(up, y, x ^ -right)
    return np.argsort(keys, kind="stable")
