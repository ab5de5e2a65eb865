"""Christofides' heuristic: a spanning tree, a matching of its odd cities, and a walk along both."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...problem import Instance
from ...problems.routing.distances import distance_matrix
from ...support.pauses import paused
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME

MAX_SIZE = 1100
QUICK_CITIES = 30
"""A matching of this many is always finished."""


def christofides(instance: Instance, budget: Budget) -> Answer:
    with paused():
        import networkx as nx
    if instance.size <= 3:
        return Answer(list(range(instance.size)))
    costs = distance_matrix(int(instance.data.metric), instance.data.geometry)
    graph = nx.MultiGraph()
    graph.add_nodes_from([1, 0])  # the walk starts where networkx's own does
    graph.add_edges_from(_spanning_tree(costs))
    odd, reason = [city for city, degree in graph.degree if degree % 2], ""
    try:
        graph.add_edges_from(_best_matching(costs, odd, budget))
    except TimeoutError:
        graph.add_edges_from(_greedy_matching(costs, odd))
        reason = OUT_OF_TIME
    return Answer(list(dict.fromkeys(a for a, _ in nx.eulerian_circuit(graph))), reason=reason)


def _spanning_tree(costs: np.ndarray) -> list[tuple[int, int]]:
    """By Prim's algorithm. SciPy's would drop the edges between coincident cities."""
    outside, edges = np.arange(len(costs)) > 0, []
    nearest, away = np.zeros(len(costs), np.int64), costs[0].copy()
    while outside.any():
        city = int(np.where(outside, away, np.inf).argmin())
        outside[city] = False
        edges.append((int(nearest[city]), city))
        nearest[costs[city] < away] = city
        away = np.minimum(away, costs[city])
    return sorted(edges, key=lambda edge: costs[edge])


def _best_matching(costs: np.ndarray, cities: list[int], budget: Budget) -> set[tuple[int, int]]:
    """Raises TimeoutError. networkx takes no time limit, but keeps asking for neighbours."""
    with paused():
        import networkx as nx

    def look_at_clock() -> None:
        if len(cities) > QUICK_CITIES and budget.spent:
            raise TimeoutError

    class TimedGraph(nx.Graph):
        def neighbors(self, city: Any) -> Iterator[Any]:
            look_at_clock()
            return super().neighbors(city)

    graph, top = TimedGraph(), 2 * np.abs(costs).max() or 1.0
    for count, a in enumerate(cities):
        look_at_clock()
        worth = (top - costs[a]).tolist()
        graph.add_weighted_edges_from((a, b, worth[b]) for b in cities[count + 1 :])
    return nx.max_weight_matching(graph, maxcardinality=True)


def _greedy_matching(costs: np.ndarray, cities: list[int]) -> Iterator[tuple[int, int]]:
    free = np.array(cities)
    while len(free):
        nearest = 1 + costs[free[0], free[1:]].argmin()
        yield int(free[0]), int(free[nearest])
        free = np.delete(free, [0, nearest])
