"""The heaviest clique, by enumeration that colourings prune.

Nodes are ranked from the graph's densest core outwards. Each clique is sought from its last node,
among that node's earlier neighbours, which are few in a sparse graph and are held as bit sets.
"""

import heapq
import math

import numpy as np

from ...support.kernels import kernel
from ..base import Budget
from ..bits import lowest_bit
from ..watch import is_set, watched

WORK_BETWEEN_CLOCKS = 1_000_000
ROOT_WORK = 2000
"""What setting up one node's search counts as."""

_ONE = np.uint64(1)


def heaviest_clique(
    ends: np.ndarray, weights: np.ndarray, known: np.ndarray, budget: Budget, work: float = math.inf
) -> tuple[np.ndarray, float | None]:
    """The best clique (n,), starting from `known` (n,), and a bound if it is not proved."""
    size = len(weights)
    nodes, offsets, earlier = watched(budget, size, _ranked, ends, size)
    if len(nodes) < size:
        return known, float(weights.sum())
    best, record, weights = np.flatnonzero(known), weights[known].sum(), weights[nodes]
    ceilings, places, bound = _ceilings(offsets, earlier, weights), np.full(size, -1), None

    for root in np.argsort(-ceilings, kind="stable"):
        if ceilings[root] <= record:
            break
        inner = earlier[offsets[root] : offsets[root + 1]]
        adjacent = _bit_sets(offsets, earlier, inner, places)
        # One row a depth: the candidates, and those worth branching on with their ceilings.
        candidates = np.zeros((len(inner) + 1, adjacent.shape[1]), np.uint64)
        branches = np.empty((len(inner) + 1, len(inner)), np.int32)
        hopes, totals = np.empty(branches.shape), np.full(len(inner) + 1, weights[root])
        left, found = np.full(len(inner) + 1, -1), np.zeros(len(inner), np.bool_)
        depth, before, work = 0, record, work - ROOT_WORK
        while depth >= 0 and work > 0 and not budget.spent:
            depth, record, used = _search(
                adjacent, weights[inner], candidates, branches, hopes, totals, left, found, depth,
                record, WORK_BETWEEN_CLOCKS,
            )  # fmt: skip
            work -= used
        if record > before:
            best = nodes[[root, *inner[found]]]
        if depth >= 0:
            bound = float(ceilings[root])
            break
    return np.isin(np.arange(size), best), bound


@kernel(nogil=True)
def _ranked(
    ends: np.ndarray, size: int, halt: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes by rank, and in CSR form each rank's earlier neighbours, as rising ranks. If it is
    halted, there are no nodes."""
    starts, neighbours = np.zeros(size + 1, np.int64), np.empty(ends.size, np.int32)
    for edge in range(len(ends)):
        starts[ends[edge, 0] + 1] += 1
        starts[ends[edge, 1] + 1] += 1
    starts = np.cumsum(starts)
    free = starts.copy()
    for edge in range(len(ends)):
        if is_set(halt):
            return starts[:0], starts, neighbours
        for side in range(2):
            neighbours[free[ends[edge, side]]] = ends[edge, 1 - side]
            free[ends[edge, side]] += 1
    nodes, counts = _core_first(starts, neighbours, halt)
    ranks, earlier = np.empty(size, np.int64), np.empty(len(ends), np.int32)
    for rank, node in enumerate(nodes):
        ranks[node] = rank
    offsets = np.cumsum(counts)
    free = offsets.copy()
    for rank, node in enumerate(nodes):
        if is_set(halt):
            return starts[:0], starts, neighbours
        for other in neighbours[starts[node] : starts[node + 1]]:
            if ranks[other] > rank:
                earlier[free[ranks[other]]] = rank
                free[ranks[other]] += 1
    return nodes, offsets, earlier


@kernel()
def _core_first(
    offsets: np.ndarray, neighbours: np.ndarray, halt: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The reverse of the order in which removing a node of least degree takes the graph apart,
    and after a zero, the degree that each had then."""
    size = len(offsets) - 1
    degrees = offsets[1:] - offsets[:-1]
    heap = [degrees[node] * size + node for node in range(size)]
    heapq.heapify(heap)
    order, place = np.empty(size, np.int64), size
    counts = np.zeros(size + 1, np.int64)
    while place:
        if is_set(halt):
            return order[:0], counts
        degree, node = divmod(heapq.heappop(heap), size)
        if degree == degrees[node]:
            place -= 1
            order[place], counts[place + 1], degrees[node] = node, degree, -1
            for other in neighbours[offsets[node] : offsets[node + 1]]:
                if degrees[other] > 0:
                    degrees[other] -= 1
                    heapq.heappush(heap, degrees[other] * size + other)
    return order, counts


@kernel()
def _ceilings(offsets: np.ndarray, earlier: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The most that a clique ending at each node can weigh: it has one node of a colour at most."""
    size = len(weights)
    colours, ceilings = np.zeros(size, np.int64), weights.copy()
    seen_by, heaviest = np.full(size, -1), np.zeros(size)
    for node in range(size):
        for other in earlier[offsets[node] : offsets[node + 1]]:
            colour = colours[other]
            if seen_by[colour] != node:
                seen_by[colour], heaviest[colour] = node, 0
            if weights[other] > heaviest[colour]:
                ceilings[node] += weights[other] - heaviest[colour]
                heaviest[colour] = weights[other]
        while seen_by[colours[node]] == node:
            colours[node] += 1
    return ceilings


@kernel()
def _bit_sets(
    offsets: np.ndarray, earlier: np.ndarray, inner: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """The graph on `inner` (k,), as (k, words). `places` is scratch, all -1 before and after."""
    adjacent = np.zeros((len(inner), len(inner) // 64 + 1), np.uint64)
    for a, node in enumerate(inner):
        places[node] = a
        for other in earlier[offsets[node] : offsets[node + 1]]:
            b = places[other]
            if b >= 0:
                adjacent[a, b >> 6] |= _ONE << np.uint64(b & 63)
                adjacent[b, a >> 6] |= _ONE << np.uint64(a & 63)
    for node in inner:
        places[node] = -1
    return adjacent


@kernel()
def _search(
    adjacent: np.ndarray, weights: np.ndarray, candidates: np.ndarray, branches: np.ndarray,
    hopes: np.ndarray, totals: np.ndarray, left: np.ndarray, found: np.ndarray, depth: int,
    record: float, work: int,
) -> tuple[int, float, int]:  # fmt: skip
    """Go on from `depth` for about `work` steps, and return the depth (-1 at the end), the record
    and the steps used. `left` counts each depth's untried branches; -1 if it is not coloured."""
    size, words = adjacent.shape
    uncoloured, open_ = np.empty(words, np.uint64), np.empty(words, np.uint64)
    unpaid, colour = np.empty(size), np.empty(size, np.int64)
    used = 0
    if left[0] < 0:
        for node in range(size):
            candidates[0, node >> 6] |= _ONE << np.uint64(node & 63)
    while depth >= 0 and used < work:
        if left[depth] < 0:
            if totals[depth] > record:
                record = totals[depth]
                found[:] = False
                for level in range(depth):
                    found[branches[level, left[level]]] = True
            # Each colour pays the same part of all its nodes' weights, until one is paid off. No
            # clique among the nodes paid off so far weighs more than the sum of the payments.
            left[depth], hope, waiting = 0, totals[depth], 0
            for word in range(words):
                bits = uncoloured[word] = candidates[depth, word]
                while bits:
                    node = 64 * word + lowest_bit(bits)
                    unpaid[node] = weights[node]
                    waiting += 1
                    bits &= bits - _ONE
            while waiting:
                count, payment = 0, np.inf
                for word in range(words):
                    open_[word] = uncoloured[word]
                for word in range(words):
                    while open_[word]:
                        node = 64 * word + lowest_bit(open_[word])
                        open_[word] &= open_[word] - _ONE
                        for later in range(word, words):
                            open_[later] &= ~adjacent[node, later]
                        colour[count], payment = node, min(payment, unpaid[node])
                        count += 1
                hope += payment
                used += count
                for place in range(count):
                    node = colour[place]
                    unpaid[node] -= payment
                    if unpaid[node] <= 0:
                        uncoloured[node >> 6] ^= _ONE << np.uint64(node & 63)
                        waiting -= 1
                        if hope > record:
                            branches[depth, left[depth]], hopes[depth, left[depth]] = node, hope
                            left[depth] += 1

        if left[depth] == 0 or hopes[depth, left[depth] - 1] <= record:
            depth -= 1
            continue
        left[depth] -= 1
        node = branches[depth, left[depth]]
        candidates[depth, node >> 6] ^= _ONE << np.uint64(node & 63)
        for word in range(words):
            candidates[depth + 1, word] = candidates[depth, word] & adjacent[node, word]
        totals[depth + 1], left[depth + 1] = totals[depth] + weights[node], -1
        depth += 1
    return depth, record, used
