"""Heuristics that build a tour. Starts and ties follow Kool et al. (2019)."""

import numpy as np

from ...problem import Instance
from ...problems.routing.distances import detour_by, distance, distance_matrix
from ...support.kernels import kernel
from ..base import Answer, Budget

IN_ORDER, NEAREST, FARTHEST = range(3)


def nearest_neighbour(instance: Instance, budget: Budget) -> Answer:
    return Answer(
        nearest_neighbour_tour(int(instance.data.metric), instance.data.geometry).tolist()
    )


def nearest_insertion(instance: Instance, budget: Budget) -> Answer:
    return _by_insertion(instance, NEAREST)


def random_insertion(instance: Instance, budget: Budget) -> Answer:
    """Cities are taken in the order given, which in a generated instance is random."""
    return _by_insertion(instance, IN_ORDER)


def farthest_insertion(instance: Instance, budget: Budget) -> Answer:
    return _by_insertion(instance, FARTHEST)


def christofides(instance: Instance, budget: Budget) -> Answer:
    import networkx as nx

    if instance.size <= 3:
        return Answer(list(range(instance.size)))
    costs = distance_matrix(int(instance.data.metric), instance.data.geometry)
    graph = nx.Graph()  # from_numpy_array would drop the edges between coincident cities
    graph.add_weighted_edges_from(
        (a, b, costs[a, b].item()) for a in range(instance.size) for b in range(a)
    )
    return Answer(nx.approximation.christofides(graph)[:-1])


def _by_insertion(instance: Instance, rule: int) -> Answer:
    return Answer(insertion_tour(int(instance.data.metric), instance.data.geometry, rule).tolist())


@kernel(nogil=True)
def nearest_neighbour_tour(metric: int, geometry: np.ndarray) -> np.ndarray:
    tour = np.arange(len(geometry))
    for position in range(1, len(tour)):
        nearest, least = position, np.inf
        for other in range(position, len(tour)):
            length = distance(metric, geometry, tour[position - 1], tour[other])
            if length < least or (length == least and tour[other] < tour[nearest]):
                nearest, least = other, length
        tour[position], tour[nearest] = tour[nearest], tour[position]
    return tour


@kernel(nogil=True)
def insertion_tour(metric: int, geometry: np.ndarray, rule: int) -> np.ndarray:
    """Take cities by `rule`, and put each where it lengthens the tour least."""
    size = len(geometry)
    city = _end_of_longest_pair(metric, geometry) if rule == FARTHEST else 0
    tour = np.empty(size, np.int64)
    outside = np.ones(size, np.bool_)
    to_tour = np.full(size, np.inf)
    for count in range(size):
        place = cheapest_place(metric, geometry, tour[:count], city)
        for position in range(count, place, -1):
            tour[position] = tour[position - 1]
        tour[place] = city
        outside[city] = False
        if rule == IN_ORDER:
            city += 1
            continue
        newest, best = city, np.inf
        for other in range(size):
            if outside[other]:
                to_tour[other] = min(to_tour[other], distance(metric, geometry, newest, other))
                rank = to_tour[other] if rule == NEAREST else -to_tour[other]
                if rank < best:
                    city, best = other, rank
    return tour


@kernel(nogil=True)
def cheapest_place(metric: int, geometry: np.ndarray, tour: np.ndarray, city: int) -> int:
    place, least = 0, np.inf
    for position in range(len(tour)):
        a, b = tour[position], tour[position + 1 if position + 1 < len(tour) else 0]
        detour = detour_by(metric, geometry, a, city, b)
        if detour < least:
            place, least = position + 1, detour
    return place


@kernel(nogil=True)
def _end_of_longest_pair(metric: int, geometry: np.ndarray) -> int:
    end, longest = 0, -np.inf
    for a in range(len(geometry)):
        for b in range(a + 1, len(geometry)):
            length = distance(metric, geometry, a, b)
            if length > longest:
                end, longest = a, length
    return end
