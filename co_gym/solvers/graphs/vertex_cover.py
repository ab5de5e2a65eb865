"""Vertex cover by greedy choice, and otherwise as what an independent set leaves out.

Every answer is a cover without needless nodes, so that it can be played in any order.
"""

import heapq
from dataclasses import replace

import numpy as np

from ...problem import Instance, Solution
from ...problems.graphs.graph import as_mask
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import if_hurried, is_set, watched
from . import independent_set
from .set_search import as_list, maximal


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Take the node with the most uncovered edges per weight; then drop what is not needed."""
    data = instance.data
    graph = data.offsets, data.neighbours, data.node_weights
    left_out = ~watched(budget, instance.size, _greedy, *graph)
    if reason := if_hurried(budget, instance.size):
        return Answer(as_list(~independent_set.filled_by_worth(instance, left_out)), reason=reason)
    return Answer(as_list(~maximal(instance, left_out, False)))


def annealing(instance: Instance, budget: Budget) -> Answer:
    return Answer(_others(instance, independent_set.annealing(instance, budget).solution))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return _others(instance, independent_set.polish(instance, _others(instance, solution), budget))


def exact(instance: Instance, budget: Budget) -> Answer:
    answer = independent_set.exact(instance, budget)
    total = float(instance.data.node_weights.sum())
    bound = None if answer.bound is None else max(total - answer.bound, 0.0)
    return replace(answer, solution=_others(instance, answer.solution), bound=bound)


def _others(instance: Instance, nodes: Solution) -> list[int]:
    return as_list(~as_mask(instance, nodes))


@kernel(nogil=True)
def _greedy(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, halt: np.ndarray
) -> np.ndarray:
    degrees = np.diff(offsets)
    chosen = np.zeros(len(weights), np.bool_)
    heap = [(weights[node] / degrees[node], node) for node in np.flatnonzero(degrees)]
    heapq.heapify(heap)
    while heap:
        if is_set(halt):  # take every node that still has an uncovered edge
            return chosen | (degrees > 0)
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
