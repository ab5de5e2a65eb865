"""Independent set by greedy choice, by annealing, and exactly."""

import heapq

import numpy as np

from ...problem import Instance, Solution
from ...problems.graphs.graph import as_mask
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import if_hurried, is_set, watched
from .exact_sets import heaviest_set
from .set_search import anneal, as_list, fill


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Take the node with the most weight for each node that it uses up, itself included."""
    members = _greedy_set(instance, budget)
    return Answer(as_list(members), reason=if_hurried(budget, instance.size))


def annealing(instance: Instance, budget: Budget) -> Answer:
    return Answer(as_list(anneal(instance, _greedy_set(instance, budget), False, budget)))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return as_list(anneal(instance, as_mask(instance, solution), False, budget, polishing=True))


def exact(instance: Instance, budget: Budget) -> Answer:
    return heaviest_set(instance, _greedy_set(instance, budget), False, budget)


def _greedy_set(instance: Instance, budget: Budget) -> np.ndarray:
    data = instance.data
    graph = data.offsets, data.neighbours, data.node_weights
    members = watched(budget, instance.size, _greedy, *graph)
    return filled_by_worth(instance, members) if budget.spent else members


def filled_by_worth(instance: Instance, members: np.ndarray) -> np.ndarray:
    """For when time is up: greedy choice by the degrees in the whole graph, which never change."""
    data = instance.data
    order = np.argsort(-data.node_weights / (np.diff(data.offsets) + 1), kind="stable")
    return fill(data.offsets, data.neighbours, False, members, order)


@kernel(nogil=True)
def _greedy(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, halt: np.ndarray
) -> np.ndarray:
    size = len(weights)
    degrees = offsets[1:] - offsets[:-1]
    members, legal = np.zeros(size, np.bool_), np.ones(size, np.bool_)
    heap = [(-weights[node] / (degrees[node] + 1), node) for node in np.arange(size)]
    heapq.heapify(heap)
    while heap and not is_set(halt):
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
