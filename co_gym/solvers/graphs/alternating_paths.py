"""Improve a matching along short paths and cycles whose edges are in and out of it by turns."""

import numpy as np

from ...problem import Instance
from ...problems.graphs.matching import entries_of
from ...support.kernels import kernel
from ..base import Budget

MOST_PASSES = 8
EDGES_A_SEARCH = 20_000
MOST_EDGES_A_PASS = 100_000_000
SEARCHES_BETWEEN_CLOCKS = 1000
SECONDS_TO_LIST = 5e-7
"""For each node: the time that is kept for turning the matching into lists."""


def improved(instance: Instance, pairs: np.ndarray, budget: Budget) -> list[list[int]]:
    """A matching no lighter than `pairs` (k, 2)."""
    data, nodes = instance.data, np.arange(instance.size)
    mates = np.full(instance.size, -1)
    mates[pairs] = pairs[:, ::-1]
    worth = np.zeros(instance.size)
    worth[pairs] = data.edge_weights[entries_of(data.offsets, data.neighbours, pairs), None]
    reach = min(EDGES_A_SEARCH, MOST_EDGES_A_PASS // instance.size)
    top = data.edge_weights.max(initial=0)
    for _ in range(MOST_PASSES):
        before = mates.copy()
        for roots in np.array_split(nodes, instance.size // SEARCHES_BETWEEN_CLOCKS + 1):
            if budget.left > SECONDS_TO_LIST * instance.size:
                graph = data.offsets, data.neighbours, data.edge_weights
                _search(*graph, mates, worth, roots, reach, top)
        if (mates == before).all():
            break
    return pairs_of(mates).tolist()


def pairs_of(mates: np.ndarray) -> np.ndarray:
    """(k, 2), from each node's mate (n,) or -1."""
    lower = np.flatnonzero(np.arange(len(mates)) < mates)
    return np.stack([lower, mates[lower]], axis=1)


@kernel()
def _search(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, mates: np.ndarray,
    worth: np.ndarray, roots: np.ndarray, reach: int, top: float,
) -> None:  # fmt: skip
    """Unmatch each root, and look breadth first for a chain of nodes that take each other's mates.

    `worth` (n,) is the weight of each node's edge. A link of a chain holds the node left single,
    the link before it, the edge that was taken from there, and the gain so far.
    """
    single, before = np.empty(reach + 1, np.int64), np.empty(reach + 1, np.int64)
    taken, gains = np.empty(reach + 1, np.int64), np.empty(reach + 1)
    records = np.full(len(mates), -top)  # a chain that has lost more is given up
    for root in roots:
        single[0], before[0], gains[0] = root, -1, -worth[root]
        link, links, scanned = 0, 1, 0
        best_gain, best_link, best_entry = 1e-12 * top, -1, -1
        while link < links and scanned < reach:
            node = single[link]
            for entry in range(offsets[node], offsets[node + 1]):
                if scanned == reach:
                    break
                scanned += 1
                other, gain = neighbours[entry], gains[link] + weights[entry]
                loser = -1 if other == mates[root] else mates[other]  # the root's mate is single
                if loser >= 0:
                    gain -= worth[other]
                extends = loser >= 0 and gain > records[loser]
                if weights[entry] <= 0 or not (extends or gain > best_gain):
                    continue
                earlier = link
                while earlier >= 0 and single[earlier] != other and single[earlier] != loser:
                    earlier = before[earlier]
                if earlier >= 0:  # the chain has been there
                    continue
                if gain > best_gain:
                    best_gain, best_link, best_entry = gain, link, entry
                if extends:
                    single[links], before[links], taken[links] = loser, link, entry
                    records[loser] = gains[links] = gain
                    links += 1
            link += 1
        for link in range(links):
            records[single[link]] = -top

        if best_link >= 0:
            for left in (mates[root], mates[neighbours[best_entry]]):
                if left >= 0:
                    mates[left], worth[left] = -1, 0
        while best_link >= 0:
            a, b = single[best_link], neighbours[best_entry]
            mates[a], mates[b] = b, a
            worth[a] = worth[b] = weights[best_entry]
            best_link, best_entry = before[best_link], taken[best_link]
