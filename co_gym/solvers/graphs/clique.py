"""Clique by greedy choice, by annealing with a short enumeration, and exactly."""

import numpy as np

from ...problem import Instance, Solution
from ...problems.graphs.graph import as_mask, edge_list
from ...support.kernels import kernel
from ..base import Answer, Budget
from .clique_enumeration import heaviest_clique
from .exact_sets import heaviest_set
from .set_search import anneal, as_list, maximal

ENUMERATION_WORK_PER_NODE = 10_000
MOST_ENUMERATION_WORK = 200_000_000


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Take the node with the most weight times nodes that it keeps legal, itself included."""
    return Answer(as_list(_greedy_clique(instance)))


def annealing(instance: Instance, budget: Budget) -> Answer:
    """Annealing suits dense graphs. In a sparse one it stays near where it starts, but there a
    little enumeration covers everything."""
    members = anneal(instance, _greedy_clique(instance), True, budget)
    if not budget.spent:
        ends, weights = edge_list(instance)[0], instance.data.node_weights
        work = min(ENUMERATION_WORK_PER_NODE * instance.size, MOST_ENUMERATION_WORK)
        members, _ = heaviest_clique(ends, weights, members, budget, work)
    return Answer(as_list(maximal(instance, members, True)))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return as_list(anneal(instance, as_mask(instance, solution), True, budget, polishing=True))


def exact(instance: Instance, budget: Budget) -> Answer:
    return heaviest_set(instance, _greedy_clique(instance), True, budget)


def _greedy_clique(instance: Instance) -> np.ndarray:
    return _greedy(instance.data.offsets, instance.data.neighbours, instance.data.node_weights)


@kernel()
def _greedy(offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    size = len(weights)
    degrees = offsets[1:] - offsets[:-1]
    members, beside = np.zeros(size, np.bool_), np.full(size, -1)
    legal = np.arange(size)
    while len(legal):
        node = legal[np.argmax(weights[legal] * (degrees[legal] + 1))]
        members[node] = True
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            beside[other] = node
        for lost in legal:
            if beside[lost] != node:
                for other in neighbours[offsets[lost] : offsets[lost + 1]]:
                    degrees[other] -= 1
        legal = legal[beside[legal] == node]
    return members
