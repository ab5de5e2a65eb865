"""Features of a matching's legal moves.

They come from max-product belief propagation. Each node tells each neighbour what it could gain
without that neighbour: its *alternative*. An edge's *margin* is its weight less both ends'
alternatives, and is positive where the edge seems to belong to the best matching.
"""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed

COUNT = 12
ROUNDS = 16
KEPT = 0.3
"""The share of its last value that a message keeps. Otherwise messages swing on odd cycles."""


@kernel(nogil=True, error_model="numpy")
def move_features(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, top_weight: np.ndarray,
    size: np.ndarray, instance: np.ndarray, degrees: np.ndarray, focus: np.ndarray,
    rows: np.ndarray, actions: np.ndarray, starts: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(L, COUNT) for the legal `actions` (L,) of the rollouts `rows` (L,). A first end is described
    by its best edge, and a second by the edge that it completes."""
    found, width = np.zeros((len(rows), COUNT), np.float32), degrees.shape[1]
    most = neighbours.shape[1] // 2
    ends, gains = np.empty((most, 2), np.uint32), np.empty(most, np.float32)
    offers = np.empty((most, 2), np.float32)  # to each end: the weight less the other's alternative
    best, margins = np.empty((width, 2), np.float32), np.empty((width, 2), np.float32)
    chosen = np.empty(width, np.int64)
    for group in range(len(starts) - 1):
        first, end = starts[group], starts[group + 1]
        row = rows[first]
        own, waiting, count = instance[row], focus[row, 0], 0
        for a in range(size[own]):
            for entry in range(offsets[own, a], offsets[own, a + (degrees[row, a] > 0)]):
                b = neighbours[own, entry]
                if a < b and degrees[row, b] > 0:
                    ends[count, 0], ends[count, 1] = a, b
                    gains[count] = weights[own, entry] / top_weight[own]
                    offers[count, 0] = offers[count, 1] = gains[count] / 2
                    count += 1
        _propagate(ends[:count], gains, offers, best)

        margins[:] = -9  # each node's two largest
        for edge in range(count):
            margin = offers[edge, 0] + offers[edge, 1] - gains[edge]
            for side in range(2):
                node = ends[edge, side]
                if (margin > margins[node, 0] and waiting < 0) or ends[edge, 1 - side] == waiting:
                    chosen[node] = edge
                _rank(margins, node, margin)
        top = -9.0
        for node in actions[first:end]:
            if node < width:
                edge = chosen[node]
                top = max(top, offers[edge, 0] + offers[edge, 1] - gains[edge])

        for move in range(first, end):
            node = actions[move]
            found[move, 0] = waiting >= 0
            if node == width:  # the stop: is any edge left that gains?
                found[move, 1], found[move, 2] = 1, 1 if (gains[:count] > 0).any() else -1
                continue
            edge = chosen[node]
            margin = offers[edge, 0] + offers[edge, 1] - gains[edge]
            other = ends[edge, 0] + ends[edge, 1] - node
            found[move, 3] = squashed(10 * margin)
            found[move, 4] = squashed(10 * (margin - top))
            found[move, 5] = squashed(10 * (margin - margins[node, 1]))
            found[move, 6] = squashed(10 * (margin - margins[other, 1]))
            found[move, 7] = gains[edge]
            found[move, 8] = squashed(best[node, 1] + best[other, 1])
            found[move, 9] = 1 / degrees[row, node]
            found[move, 10] = 1 / degrees[row, other]
            found[move, 11] = np.sign(gains[edge])
    return found


@kernel(nogil=True, fastmath=True)
def _propagate(ends: np.ndarray, gains: np.ndarray, offers: np.ndarray, best: np.ndarray) -> None:
    """Settle the `offers` (E, 2), and leave each node's two `best` (N, 2), or 0 if that is more."""
    kept = np.float32(KEPT)
    for _ in range(ROUNDS):
        best[:] = 0
        for edge in range(len(ends)):
            _rank(best, ends[edge, 0], offers[edge, 0])
            _rank(best, ends[edge, 1], offers[edge, 1])
        for edge in range(len(ends)):
            a, b = ends[edge, 0], ends[edge, 1]
            to_a = gains[edge] - best[b, np.uint64(offers[edge, 1] >= best[b, 0])]
            to_b = gains[edge] - best[a, np.uint64(offers[edge, 0] >= best[a, 0])]
            offers[edge, 0] = to_a + kept * (offers[edge, 0] - to_a)
            offers[edge, 1] = to_b + kept * (offers[edge, 1] - to_b)


@kernel(inline="always")
def _rank(two_largest: np.ndarray, node: int, value: float) -> None:
    two_largest[node, 1] = max(two_largest[node, 1], min(two_largest[node, 0], value))
    two_largest[node, 0] = max(two_largest[node, 0], value)
