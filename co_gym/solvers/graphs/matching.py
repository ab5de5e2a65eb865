"""Matching by greedy choice, by local search, and by networkx's blossom algorithm."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ...problem import Instance, Solution
from ...problems.graphs.graph import edge_list
from ...problems.graphs.matching import entries_of
from ...support.kernels import kernel
from ...support.pauses import paused
from ..base import Answer, Budget
from ..bounds import are_whole, whole_below
from .alternating_paths import improved, pairs_of

MAX_SIZE = 20_000
MOST_SCANS = 10
"""Of each edge, on average, before sorting the edges becomes the quicker way to be greedy."""


class _OutOfTime(Exception):
    pass


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Take the heaviest edge whose ends are both unmatched."""
    return Answer(_filled(instance, []).tolist())


def alternating_paths(instance: Instance, budget: Budget) -> Answer:
    return Answer(polish(instance, [], budget))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return improved(instance, _filled(instance, solution), budget)


def exact(instance: Instance, budget: Budget) -> Answer:
    with paused():
        import networkx as nx

    class WatchedGraph(nx.Graph):
        """The blossom algorithm has no time limit, but it asks for neighbours all the while."""

        def neighbors(self, node: int) -> Iterator[int]:
            if budget.spent:
                raise _OutOfTime
            return super().neighbors(node)

    ends, weights = _gainful_edges(instance)
    # An interrupted blossom search leaves nothing behind, so the fallback has to come first.
    known = polish(instance, [], budget.share(0.5))
    graph = WatchedGraph()
    try:
        # It is exact only in integers, and every float is an integer over a power of two.
        scale = 2 ** max(53 - int(np.frexp(weights)[1].min(initial=53)), 0)
        scale = 1 if are_whole(weights) else scale
        for edge in range(len(ends)):
            if budget.spent:
                raise _OutOfTime
            above, below = weights.item(edge).as_integer_ratio()
            graph.add_edge(*ends[edge].tolist(), weight=above * (scale // below))
        return Answer(sorted(map(sorted, nx.max_weight_matching(graph))), proved=True)
    except _OutOfTime:
        heaviest = np.zeros(instance.size)
        for side in ends.T:
            np.maximum.at(heaviest, side, weights)
        return Answer(known, bound=whole_below(heaviest.sum() / 2, weights))


def _gainful_edges(instance: Instance) -> tuple[np.ndarray, np.ndarray]:
    ends, weights = edge_list(instance)
    return ends[weights > 0], weights[weights > 0]


def _filled(instance: Instance, pairs: Solution) -> np.ndarray:
    """(k, 2): those of the pairs that gain anything, and then greedily whatever else fits."""
    data, given = instance.data, np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2)
    given = given[data.edge_weights[entries_of(data.offsets, data.neighbours, given)] > 0]
    mates = np.full(instance.size, -1)
    mates[given] = given[:, ::-1]
    if not _match_by_proposals(data.offsets, data.neighbours, data.edge_weights, mates):
        ends, weights = _gainful_edges(instance)
        _match_in_order(ends, np.argsort(-weights, kind="stable"), mates)
    return pairs_of(mates)


@kernel()
def _match_in_order(ends: np.ndarray, order: np.ndarray, mates: np.ndarray) -> None:
    for edge in order:
        a, b = ends[edge, 0], ends[edge, 1]
        if mates[a] < 0 and mates[b] < 0:
            mates[a], mates[b] = b, a


@kernel()
def _match_by_proposals(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, mates: np.ndarray
) -> bool:
    """The greedy matching without sorting the edges (Manne and Halappanavar, 2014). Each single
    node proposes along its heaviest edge that beats the other end's offer, and whoever it displaces
    proposes again. Of equal edges, the one to the lower node wins.

    Weights that rise with the nodes' numbers displace all again and again. Then it gives up."""
    work = MOST_SCANS * offsets[len(mates)]
    suitors, offers = np.full(len(mates), -1, np.int32), np.where(mates < 0, 0.0, np.inf)
    for first in range(len(mates)):
        node = first if mates[first] < 0 else -1
        while node >= 0:
            chosen, top, work = -1, 0.0, work - (offsets[node + 1] - offsets[node])
            if work < 0:
                return False
            for entry in range(offsets[node], offsets[node + 1]):
                other, weight = neighbours[entry], weights[entry]
                if (weight > top or (weight == top and other < chosen)) and (
                    weight > offers[other] or (weight == offers[other] and node < suitors[other])
                ):
                    chosen, top = other, weight
            if chosen < 0:
                break
            displaced = int(suitors[chosen])
            suitors[chosen], offers[chosen] = node, top
            node = displaced
    for node in range(len(mates)):
        if suitors[node] >= 0:
            mates[node] = suitors[node]
    return True
