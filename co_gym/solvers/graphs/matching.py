"""Matching by greedy choice, by local search, and by networkx's blossom algorithm."""

from collections.abc import Iterator

import numpy as np

from ...problem import Instance, Solution
from ...problems.graphs.graph import edge_list
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..bounds import whole_below
from .alternating_paths import improved

MAX_SIZE = 20_000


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
    # It is exact only in integers, and every float is an integer over a power of two.
    ratios = [weight.as_integer_ratio() for weight in weights.tolist()]
    scale = max((below for _, below in ratios), default=1)
    graph = WatchedGraph()
    try:
        for (a, b), (above, below) in zip(ends.tolist(), ratios, strict=True):
            if budget.spent:
                raise _OutOfTime
            graph.add_edge(a, b, weight=above * (scale // below))
        return Answer(sorted(map(sorted, nx.max_weight_matching(graph))), proved=True)
    except _OutOfTime:
        heaviest = np.zeros(instance.size)
        np.maximum.at(heaviest, ends, weights[:, None])
        return Answer(known, bound=whole_below(heaviest.sum() / 2, weights))


def _gainful_edges(instance: Instance) -> tuple[np.ndarray, np.ndarray]:
    ends, weights = edge_list(instance)
    return ends[weights > 0], weights[weights > 0]


def _filled(instance: Instance, pairs: Solution) -> np.ndarray:
    """(k, 2): those of the pairs that gain anything, and then greedily whatever else fits."""
    ends, weights = _gainful_edges(instance)
    keys = np.sort(np.array(pairs, np.int64).reshape(-1, 2), axis=1) @ [instance.size, 1]
    order = np.lexsort([-weights, ~np.isin(ends @ [instance.size, 1], keys)])
    return ends[_take_in_order(ends, order, instance.size)]


@kernel()
def _take_in_order(ends: np.ndarray, order: np.ndarray, size: int) -> np.ndarray:
    taken, matched = np.zeros(len(ends), np.bool_), np.zeros(size, np.bool_)
    for edge in order:
        a, b = ends[edge, 0], ends[edge, 1]
        if not (matched[a] or matched[b]):
            taken[edge] = matched[a] = matched[b] = True
    return taken
