"""Minimum 1-trees of a sparse graph, and the graph to take them in.

A 1-tree is a spanning tree of all cities but the first, with that city's two cheapest edges. Every
tour is one, and a minimum one shares most of its edges with a shortest tour.
"""

import numpy as np

from ...support.kernels import PLAIN, kernel


@kernel(**PLAIN)
def one_tree(
    ends: np.ndarray, weights: np.ndarray, degrees: np.ndarray, displaced: np.ndarray,
    by_edge: np.ndarray, by_city: np.ndarray,
) -> float:  # fmt: skip
    """The weight of a minimum 1-tree among the edges `ends` (2, m), by Borůvka's algorithm.

    It fills `degrees` (n,) and, unless that is empty, `displaced` (m,): the weight of the edge that
    each would push out of the tree. `by_edge` (3, m) and `by_city` (2, n) are room to work in.
    """
    edges, lefts, rights = by_edge[0], by_edge[1], by_edge[2]
    leader, cheapest = by_city[0], by_city[1]
    for city in range(len(degrees)):
        leader[city], cheapest[city], degrees[city] = city, -1, 0
    alive, first, second = 0, -1, -1
    for edge in range(len(weights)):
        if ends[0, edge]:
            edges[alive], lefts[alive], rights[alive] = edge, ends[0, edge], ends[1, edge]
            alive += 1
        elif first < 0 or weights[edge] < weights[first]:
            first, second = edge, first
        elif second < 0 or weights[edge] < weights[second]:
            second = edge
    total, degrees[0] = weights[first] + weights[second], 2
    degrees[ends[1, first]] = degrees[ends[1, second]] = 1
    for edge in range(len(displaced)):
        displaced[edge] = -np.inf if ends[0, edge] else weights[second]

    while alive:
        for index in range(alive):
            edge, left, right = edges[index], lefts[index], rights[index]
            if cheapest[left] < 0 or weights[edge] < weights[edges[cheapest[left]]]:
                cheapest[left] = index
            if cheapest[right] < 0 or weights[edge] < weights[edges[cheapest[right]]]:
                cheapest[right] = index
        # The dearest edge on a path in the tree is the dearest that the groups of its two ends
        # choose before they meet (King 1997).
        for index in range(alive if len(displaced) else 0):
            for group in (lefts[index], rights[index]):
                if weights[edges[cheapest[group]]] > displaced[edges[index]]:
                    displaced[edges[index]] = weights[edges[cheapest[group]]]
        for group in range(len(degrees)):
            index, cheapest[group] = cheapest[group], -1
            if index >= 0 and leader[lefts[index] + rights[index] - group] != group:
                leader[group] = lefts[index] + rights[index] - group
                total += weights[edges[index]]
                degrees[ends[0, edges[index]]] += 1
                degrees[ends[1, edges[index]]] += 1
        for group in range(len(degrees)):
            while leader[group] != leader[leader[group]]:
                leader[group] = leader[leader[group]]
        between = 0
        for index in range(alive):
            left, right = leader[lefts[index]], leader[rights[index]]
            edges[between], lefts[between], rights[between] = edges[index], left, right
            between += left != right
        alive = between
    return total


@kernel(**PLAIN)
def all_round(costs: np.ndarray, first: int, found: np.ndarray, left: np.ndarray) -> None:
    """Fill `found` (rows, k), for the cities from `first` on, with a neighbour in each direction,
    however far: the nearest, then the nearest that does not lie behind that one, and so on. The
    rest of a row stays as it was. `left` (n,) is room to work in."""
    for row in range(len(found)):
        city, count = first + row, 0
        for other in range(len(left)):
            left[count] = other
            count += other != city
        for column in range(found.shape[1]):
            if count == 0:
                break
            chosen, least, kept = city, np.inf, 0
            for other in left[:count]:
                if costs[city, other] < least:
                    chosen, least = other, costs[city, other]
            found[row, column] = chosen
            for other in left[:count]:
                length, onward, left[kept] = costs[city, other], costs[chosen, other], other
                # By Pythagoras; and of cities that coincide, only one is taken.
                kept += (onward * onward + least * least >= length * length) & (onward > 0)
            count = kept
