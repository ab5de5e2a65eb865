"""Independent set by greedy choice, by annealing, and exactly."""

import heapq

import numpy as np

from ...problem import Instance, Solution
from ...support.kernels import kernel
from ..base import Answer, Budget
from .exact_sets import heaviest_set
from .set_search import anneal, as_list, as_mask


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Take the node with the most weight for each node that it uses up, itself included."""
    return Answer(as_list(_greedy_set(instance)))


def annealing(instance: Instance, budget: Budget) -> Answer:
    return Answer(as_list(anneal(instance, _greedy_set(instance), False, budget)))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return as_list(anneal(instance, as_mask(instance, solution), False, budget, polishing=True))


def exact(instance: Instance, budget: Budget) -> Answer:
    return heaviest_set(instance, _greedy_set(instance), False, budget)


def _greedy_set(instance: Instance) -> np.ndarray:
    return _greedy(instance.data.offsets, instance.data.neighbours, instance.data.node_weights)


@kernel()
def _greedy(offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    size = len(weights)
    degrees = offsets[1:] - offsets[:-1]
    members, legal = np.zeros(size, np.bool_), np.ones(size, np.bool_)
    heap = [(-weights[node] / (degrees[node] + 1), node) for node in np.arange(size)]
    heapq.heapify(heap)
    while heap:
        _, node = heapq.heappop(heap)  # worths only rise, so a node's newest entry comes first
        if not legal[node]:
            continue
        members[node], legal[node] = True, False
        for lost in neighbours[offsets[node] : offsets[node + 1]]:
            if legal[lost]:
                legal[lost] = False
                for other in neighbours[offsets[lost] : offsets[lost + 1]]:
                    degrees[other] -= 1
                    if legal[other]:
                        heapq.heappush(
                            heap, (-weights[other] / (degrees[other] + 1), np.int64(other))
                        )
    return members
