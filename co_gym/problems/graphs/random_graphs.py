"""Random graphs, in time that grows with their edges.

Each generator returns ends (B, M, 2) and the number of edges in use (B,).
"""

import numpy as np

from ...errors import InputError
from ...support.kernels import kernel

MAX_EDGES = 10_000_000
"""In one graph, or in one batch of generated graphs."""


def erdos_renyi(
    rng: np.random.Generator, count: int, size: int, density: float
) -> tuple[np.ndarray, np.ndarray]:
    pairs = size * (size - 1) // 2
    _check_edges(count * pairs * density)
    edge_counts = rng.binomial(pairs, density, count)
    return _distinct_pairs(rng, edge_counts, pairs), edge_counts


def barabasi_albert(
    rng: np.random.Generator, count: int, size: int, attachments: int
) -> tuple[np.ndarray, np.ndarray]:
    """Grown from a star, as networkx does."""
    attachments = min(attachments, size - 1)
    _check_edges(count * attachments * (size - attachments))
    ends = _attach(rng, count, size, attachments)
    return ends, np.full(count, ends.shape[1])


def _check_edges(expected: float) -> None:
    if expected > MAX_EDGES:
        raise InputError(
            f"these graphs would have {expected:,.0f} edges; the limit is {MAX_EDGES:,}"
        )


@kernel()
def _distinct_pairs(rng: np.random.Generator, edge_counts: np.ndarray, pairs: int) -> np.ndarray:
    """Floyd's sampling of pair numbers, with a hash table that is direct for small graphs."""
    ends = np.zeros((len(edge_counts), edge_counts.max(), 2), np.int32)
    slots = 4096
    while slots < 2 * edge_counts.max():
        slots *= 2
    table = np.empty(min(slots, pairs), np.int64)
    for row in range(len(edge_counts)):
        table[:] = -1
        for edge in range(edge_counts[row]):
            newest = pairs - edge_counts[row] + edge
            pair = int(rng.random() * (newest + 1))
            slot = pair & (slots - 1)
            while table[slot] != -1:
                if table[slot] == pair:
                    pair = newest
                    slot = pair & (slots - 1)
                else:
                    slot = (slot + 1) & (slots - 1)
            table[slot] = pair
            high = int((1 + np.sqrt(1.0 + 8 * pair)) / 2)
            ends[row, edge, 0] = pair - high * (high - 1) // 2
            ends[row, edge, 1] = high
    return ends


@kernel()
def _attach(rng: np.random.Generator, count: int, size: int, attachments: int) -> np.ndarray:
    ends = np.zeros((count, attachments * (size - attachments), 2), np.int32)
    joined_by = np.empty(size, np.int64)
    for row in range(count):
        joined_by[:] = -1
        for leaf in range(attachments):
            ends[row, leaf, 1] = leaf + 1
        edge = attachments
        for node in range(attachments + 1, size):
            earlier = edge
            while edge < earlier + attachments:
                # A uniform end of an earlier edge is a node drawn in proportion to its degree.
                end = int(rng.random() * 2 * earlier)
                target = ends[row, end >> 1, end & 1]
                if joined_by[target] != node:
                    joined_by[target] = node
                    ends[row, edge, 0], ends[row, edge, 1] = target, node
                    edge += 1
    return ends
