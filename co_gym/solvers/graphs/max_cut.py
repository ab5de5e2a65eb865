"""Max-cut by greedy moves and by annealing, and exactly by enumeration or HiGHS."""

import heapq

import numpy as np

from ...problem import Instance, Solution
from ...problems.graphs.graph import as_mask, edge_list
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..bounds import can_prove, rounding_blur, whole_below
from ..watch import if_hurried, is_set, watched
from .cooling import accepts, cooling
from .cut_enumeration import enumerate_cuts
from .cut_model import cut_by_highs
from .set_search import as_list

ENUMERATION_SIZE = 64
MAX_SIZE = 5000
HEAT = 0.5
"""The first temperature, over the typical gain of a move from a random cut."""


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Move the node that gains the most, until none gains."""
    moved = _greedy_cut(instance, budget)
    return Answer(as_list(moved), reason=if_hurried(budget, instance.size))


def annealing(instance: Instance, budget: Budget) -> Answer:
    return Answer(as_list(_anneal(instance, _greedy_cut(instance, budget), budget)))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return as_list(_anneal(instance, as_mask(instance, solution), budget, polishing=True))


def exact(instance: Instance, budget: Budget) -> Answer:
    ends, weights = edge_list(instance)
    if not (weights > 0).any():
        return Answer([], proved=True)
    known = _anneal(instance, _greedy_cut(instance, budget), budget.share(0.5))
    bound, reason, by_highs = None, "", instance.size > ENUMERATION_SIZE
    if not by_highs:
        known, bound = enumerate_cuts(ends, weights, known, budget)
        # The search adds each weight to a node's field, and each field to a score.
        blur = rounding_blur(weights) * min(1, 2 * instance.size / len(weights))
        by_highs = bound is None and not can_prove(weights, blur)
    if by_highs:  # which can set huge weights aside
        known, bound, reason = cut_by_highs(ends, weights, known, budget)
    bound = None if bound is None else whole_below(bound, weights)
    return Answer(as_list(known), bound is None, bound, reason=reason)


def _greedy_cut(instance: Instance, budget: Budget) -> np.ndarray:
    data = instance.data
    return watched(budget, instance.size, _greedy, data.offsets, data.neighbours, data.edge_weights)


def _anneal(
    instance: Instance, start: np.ndarray, budget: Budget, polishing: bool = False
) -> np.ndarray:
    data, rng = instance.data, np.random.default_rng(budget.seed)
    graph = data.offsets, data.neighbours, data.edge_weights
    moved, best = start.copy(), start.copy()
    hot = HEAT * np.sqrt((data.edge_weights**2).sum() / instance.size)
    sweep_cost = instance.size + int(data.offsets[-1]) // 4
    for temperatures in cooling(hot, instance.size, sweep_cost, budget, polishing):
        watched(budget, instance.size, _sweep, *graph, moved, best, temperatures, rng)
    return best


@kernel()
def _gains(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, moved: np.ndarray
) -> tuple[np.ndarray, float]:
    """What changing each node's side would gain (n,), and the cut."""
    gains, cut = np.zeros(len(moved)), 0.0
    for node in range(len(moved)):
        for entry in range(offsets[node], offsets[node + 1]):
            crossing = moved[node] != moved[neighbours[entry]]
            gains[node] += -weights[entry] if crossing else weights[entry]
            cut += crossing * weights[entry] / 2
    return gains, cut


@kernel(nogil=True)
def _greedy(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, halt: np.ndarray
) -> np.ndarray:
    moved = np.zeros(len(offsets) - 1, np.bool_)
    gains, _ = _gains(offsets, neighbours, weights, moved)
    heap = [(-gains[node], node) for node in np.arange(len(moved))]
    heapq.heapify(heap)
    while heap and heap[0][0] < 0 and not is_set(halt):
        loss, node = heapq.heappop(heap)
        if moved[node] or -loss != gains[node]:
            continue
        moved[node] = True
        for entry in range(offsets[node], offsets[node + 1]):
            other = np.int64(neighbours[entry])
            gains[other] -= 2 * weights[entry]
            if not moved[other] and gains[other] > 0:
                heapq.heappush(heap, (-gains[other], other))
    if not is_set(halt):
        return moved
    for node in np.arange(len(moved)):  # out of time: move each node that gains, in turn
        if not moved[node] and gains[node] > 0:
            moved[node] = True
            for entry in range(offsets[node], offsets[node + 1]):
                gains[neighbours[entry]] -= 2 * weights[entry]
    return moved


@kernel(nogil=True)
def _sweep(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, moved: np.ndarray,
    best: np.ndarray, temperatures: np.ndarray, rng: np.random.Generator, halt: np.ndarray,
) -> None:  # fmt: skip
    gains, cut = _gains(offsets, neighbours, weights, moved)
    _, record = _gains(offsets, neighbours, weights, best)
    for temperature in temperatures:
        for node in range(len(moved)):
            if not is_set(halt) and accepts(gains[node], temperature, rng):
                cut += gains[node]
                moved[node], gains[node] = not moved[node], -gains[node]
                for entry in range(offsets[node], offsets[node + 1]):
                    other = neighbours[entry]
                    gains[other] += (2 - 4 * (moved[other] != moved[node])) * weights[entry]
        if cut > record:
            record = cut
            for node in range(len(moved)):
                best[node] = moved[node]
