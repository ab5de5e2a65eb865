"""Vertex cover by greedy choice, by dynamic programming over subsets, and by HiGHS."""

import heapq

import numpy as np
from numba import njit

from ...problem import Instance
from ...problems.graphs.graph import edge_list
from ..base import Answer, Budget
from ..milp import Model, incidence

DP_SIZE = 22
MAX_SIZE = 20_000


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Take the node with the most uncovered edges per weight; then drop what is not needed."""
    data = instance.data
    return Answer(minimal(instance, _greedy(data.offsets, data.neighbours, data.node_weights)))


def exact(instance: Instance, budget: Budget) -> Answer:
    weights, (ends, _) = instance.data.node_weights, edge_list(instance)
    if instance.size <= DP_SIZE:
        return Answer(minimal(instance, ~_heaviest_independent_set(ends, weights)), proved=True)
    known = np.isin(np.arange(instance.size), greedy(instance, budget).solution or [])
    model = Model(weights)
    model.add_rows(incidence(ends, instance.size), lower=1)
    model.make_integer()
    outcome = model.solve(budget, known)
    chosen = known if outcome.values is None else outcome.values > 0.5
    return Answer(minimal(instance, chosen), outcome.proved, outcome.bound)


def minimal(instance: Instance, chosen: np.ndarray) -> list[int]:
    """A cover (n,) without its needless nodes, so that it can be played in any order."""
    data = instance.data
    heaviest_first = np.argsort(-data.node_weights, kind="stable")
    return np.flatnonzero(_prune(data.offsets, data.neighbours, chosen, heaviest_first)).tolist()


@njit(cache=True)
def _prune(
    offsets: np.ndarray, neighbours: np.ndarray, chosen: np.ndarray, order: np.ndarray
) -> np.ndarray:
    chosen = chosen.copy()
    for node in order:
        if chosen[node] and chosen[neighbours[offsets[node] : offsets[node + 1]]].all():
            chosen[node] = False
    return chosen


@njit(cache=True)
def _greedy(offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    degrees = np.diff(offsets)
    chosen = np.zeros(len(weights), np.bool_)
    heap = [(weights[node] / degrees[node], node) for node in np.flatnonzero(degrees)]
    heapq.heapify(heap)
    while heap:
        price, node = heapq.heappop(heap)
        if degrees[node] == 0:
            continue
        if weights[node] / degrees[node] > price:  # stale: prices only rise
            heapq.heappush(heap, (weights[node] / degrees[node], node))
            continue
        chosen[node] = True
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            degrees[other] -= 1
    return chosen


@njit(cache=True)
def _heaviest_independent_set(ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`best[S]` is the heaviest independent weight within S: its highest node is in or out."""
    size = len(weights)
    adjacent = np.zeros(size, np.int64)
    for a, b in ends:
        adjacent[a] |= 1 << b
        adjacent[b] |= 1 << a
    best = np.zeros(1 << size)
    for node in range(size):
        for rest in range(1 << node):
            best[rest | 1 << node] = max(best[rest], weights[node] + best[rest & ~adjacent[node]])
    members = np.zeros(size, np.bool_)
    subset = (1 << size) - 1
    for node in range(size - 1, -1, -1):
        rest = subset & ~(1 << node)
        members[node] = best[subset] > best[rest]
        subset = rest & ~adjacent[node] if members[node] else rest
    return members
