"""Features of a clique's legal moves.

A move leaves only the node's open neighbours. Those are *peeled* a few times: the ones with fewest
edges among them are dropped. What is left shows how dense a core the move would keep. A set's
*promise* is Turán's lower bound on its largest clique, from its size and its number of edges.
"""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed

PEELS = 5
COUNT = 6 + 2 * PEELS
MOST_DESCRIBED = 20_000
"""The open nodes' edges are a matrix of bits, which then takes 50 MB."""
MOST_WORK = 3e8
"""Edges times words of bits. Past it a step would take seconds, so no edges are counted."""
ONE = np.uint64(1)


@kernel(nogil=True, error_model="numpy")
def move_features(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, instance: np.ndarray,
    rows: np.ndarray, nodes: np.ndarray, starts: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(L, COUNT) for the legal `nodes` (L,) of the rollouts `rows` (L,)."""
    found, places = np.zeros((len(rows), COUNT), np.float32), np.full(weights.shape[1], -1)
    for group in range(len(starts) - 1):
        first, count = starts[group], starts[group + 1] - starts[group]
        own, legal = instance[rows[first]], nodes[first : first + count]
        bits, worth = np.zeros((count, -(-count // 64)), np.uint64), np.empty(count)
        for place, node in enumerate(legal):
            places[node], worth[place] = place, weights[own, node]
        edges = 0
        for place, node in enumerate(legal):
            for entry in range(offsets[own, node], offsets[own, node + 1]):
                other = places[neighbours[own, entry]]
                if other >= 0:
                    edges += 1
                    bits[place, other >> 6] |= ONE << np.uint64(other & 63)
        worth /= worth.mean() + 1e-300

        members, degrees = np.empty(count, np.int64), np.empty(count, np.int64)
        promises, kept = np.empty((count, PEELS + 1)), np.empty(bits.shape[1], np.uint64)
        for place, node in enumerate(legal):
            size = 0
            for entry in range(offsets[own, node], offsets[own, node + 1]):
                if places[neighbours[own, entry]] >= 0:
                    members[size], size = places[neighbours[own, entry]], size + 1
            found[first + place, 0], found[first + place, 1] = size / count, squashed(count / 10)
            found[first + place, 2] = squashed(worth[place] - 1)
            for word in range(len(kept)):
                kept[word] = bits[place, word]
            promises[place, PEELS] = 0
            for peel in range(PEELS):
                ends, squares, total = 0, 0, 0.0
                for at in range(size):
                    degree = 0
                    for word in range(len(kept) * (edges * len(kept) < MOST_WORK)):
                        degree += _ones(kept[word] & bits[members[at], word])
                    degrees[at], total = degree, total + worth[members[at]]
                    ends, squares = ends + degree, squares + degree**2
                mean = ends / max(size, 1)
                promise = promises[place, peel] = worth[place] + total / max(size - mean, 1)
                promises[place, PEELS] = max(promises[place, PEELS], promise)
                found[first + place, 6 + PEELS + peel] = (mean + 1) / max(size, 1)
                least = mean - 0.5 * max(0.0, squares / max(size, 1) - mean**2) ** 0.5
                before, size = size, 0
                for at in range(before):
                    if degrees[at] >= least:
                        members[size], size = members[at], size + 1
                    else:
                        kept[members[at] >> 6] ^= ONE << np.uint64(members[at] & 63)
        for peel in range(PEELS + 1):
            top = promises[:, peel].max()
            for place in range(count):
                found[first + place, 5 + (peel + 1) % (PEELS + 1)] = squashed(
                    promises[place, peel] - top
                )
        most = found[first : first + count, 0].max()
        for place, node in enumerate(legal):
            found[first + place, 3] = squashed((found[first + place, 0] - most) * count / 3)
            found[first + place, 4] = squashed(promises[place, PEELS] / 5)
            places[node] = -1
    return found


@kernel()
def _ones(word: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word, count = word & (word - ONE), count + 1
    return count
