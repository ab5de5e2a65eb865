"""Clarke and Wright's savings heuristic, over pairs of near neighbours."""

import numpy as np

from ...problem import Instance
from ...problems.routing.cvrp import Routes, routes_of
from ...problems.routing.distances import MATRIX, distance
from ...problems.routing.neighbours import neighbour_lists
from ...support.kernels import kernel
from ..base import Answer, Budget

NEIGHBOURS, MOST_PAIRS = 100, 3_000_000
SHORT_SECONDS, FEWER_PAIRS = 4.0, 800_000
"""Finding and ranking the pairs cannot be interrupted, so a short limit gets fewer."""


def savings(instance: Instance, budget: Budget) -> Answer:
    return Answer(savings_routes(instance, near_places(instance, budget)))


def near_places(instance: Instance, budget: Budget) -> np.ndarray:
    pairs = MOST_PAIRS if budget.left > SHORT_SECONDS else FEWER_PAIRS
    count = min(NEIGHBOURS, pairs // instance.size)
    return neighbour_lists(int(instance.data.metric), instance.data.geometry, count)


def is_directed(instance: Instance) -> bool:
    costs = instance.data.geometry
    return bool(instance.data.metric == MATRIX and (costs != costs.T).any())


def savings_routes(instance: Instance, near: np.ndarray) -> Routes:
    """Start with a route for each customer, and join two ends wherever that saves most."""
    data = instance.data
    saved = _savings(int(data.metric), data.geometry, near).ravel()
    pairs = np.argsort(-saved, kind="stable")[: np.count_nonzero(saved >= 0)]
    links = _join(pairs, near, data.demands, float(data.limit), is_directed(instance))
    return routes_of(_walk(links).tolist())


@kernel(nogil=True)
def _savings(metric: int, geometry: np.ndarray, near: np.ndarray) -> np.ndarray:
    saved = np.full(near.shape, -1.0)
    for a in range(1, len(near)):
        home = distance(metric, geometry, a, 0)
        for rank in range(near.shape[1]):
            b = near[a, rank]
            if b != 0:
                onward = distance(metric, geometry, a, b)
                saved[a, rank] = home + distance(metric, geometry, 0, b) - onward
    return saved


@kernel(nogil=True)
def _join(
    pairs: np.ndarray, near: np.ndarray, demands: np.ndarray, limit: float, directed: bool
) -> np.ndarray:
    """Each customer's two neighbours (n + 1, 2). A route starts where column 0 is the depot."""
    links = np.zeros((len(near), 2), np.int64)
    # These two are kept up to date only at the ends of routes.
    load, other_end = demands.copy(), np.arange(len(near))
    for pair in pairs:
        a = pair // near.shape[1]
        b = near[a, pair % near.shape[1]]
        side_a = 1 if directed or links[a, 1] == 0 else 0
        side_b = 0 if directed or links[b, 1] != 0 else 1
        if links[a, side_a] or links[b, side_b] or other_end[a] == b or load[a] + load[b] > limit:
            continue
        links[a, side_a], links[b, side_b] = b, a
        first, last = other_end[a], other_end[b]
        other_end[first], other_end[last] = last, first
        load[first] = load[last] = load[a] + load[b]
    return links


@kernel(nogil=True)
def _walk(links: np.ndarray) -> np.ndarray:
    """The routes one after another, with the depot between them."""
    stops, seen = np.zeros(2 * len(links), np.int64), np.zeros(len(links), np.bool_)
    count = 0
    for start in range(1, len(links)):
        if links[start, 0] == 0 and not seen[start]:
            previous, here = 0, start
            while here:
                stops[count], seen[here] = here, True
                count += 1
                previous, here = here, links[here, 0] + links[here, 1] - previous
            count += 1
    return stops[:count]
