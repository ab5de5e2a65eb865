"""The few cities that Lin–Kernighan tries to join each city to, by alpha-nearness (Helsgaun 2000).

An edge's alpha is how much heavier a minimum 1-tree gets if it must hold that edge. It tells a
good tour's edges far better than their length does, the more so once penalties on the cities have
brought that tree's degrees near two (Held and Karp 1971).
"""

import numpy as np

from ...problems.routing.distances import MATRIX, distance_matrix, leg_lengths
from ...problems.routing.neighbours import SMALL
from ...support.pauses import paused
from ..base import Budget
from .chains import Candidates
from .k_opt import Costs
from .one_trees import all_round, one_tree

CANDIDATES = 6
DIRECTIONS = 8
ROWS_BETWEEN_CLOCK_READS = 100
TRIANGULATING_SECONDS = 2e-5
"""About this long for each point, and it cannot be interrupted."""
ASCENT_STEPS = 50
FIRST_STEP, LAST_STEP = 0.2, 0.01
"""What a penalty moves by for each edge too many, over the spread of the city's nearest edges."""
MOMENTUM = 0.3


def alpha_nearest(
    metric: int, geometry: np.ndarray, near: np.ndarray, order: np.ndarray, avoided: float,
    budget: Budget,
) -> tuple[Costs, Candidates]:  # fmt: skip
    """Costs with penalties, and the candidates under them. `near` (n, k) has each city's nearest
    others, `order` is any tour, and roads that cost `avoided` or more set no scale."""
    size, legs = len(order), np.column_stack([order, np.roll(order, 1)])  # they keep it connected
    pairs = np.vstack([legs, _pairs(near), _surrounding(metric, geometry, budget.share(0.5))])
    ends = _edges(pairs, size)
    lengths = leg_lengths(metric, geometry, *ends)
    nearest = leg_lengths(metric, geometry, *_pairs(near).T.copy()).reshape(near.shape)
    spreads = np.where(nearest < avoided, nearest - nearest[:, :1], 0).max(axis=1)

    trees = _Trees(ends, size)
    penalties = _ascent(trees, lengths, spreads, budget)
    weights, displaced = lengths + (penalties[ends[0]] + penalties[ends[1]]), np.empty(len(lengths))
    trees.weigh(weights, displaced)
    best_first = np.lexsort((weights, np.maximum(weights - displaced, 0)))
    chosen = _first_at_each_city(ends[:, best_first], weights[best_first], size)
    return Costs(metric, geometry, penalties), chosen


def _pairs(others: np.ndarray) -> np.ndarray:
    """(n * k, 2): each city with each of its `others` (n, k)."""
    return np.column_stack([np.arange(len(others)).repeat(others.shape[1]), others.ravel()])


def _surrounding(metric: int, geometry: np.ndarray, budget: Budget) -> np.ndarray:
    """(m, 2): each city with neighbours on all sides, which reach from one cluster to the next."""
    size = len(geometry)
    if metric != MATRIX and size >= SMALL:
        in_time = size * TRIANGULATING_SECONDS < budget.left
        return _delaunay_edges(geometry) if in_time else np.empty((0, 2), np.int64)
    costs = geometry if metric == MATRIX else distance_matrix(metric, geometry)
    found, room = np.arange(size).repeat(DIRECTIONS).reshape(size, -1), np.empty(size, np.int64)
    for first in range(0, size, ROWS_BETWEEN_CLOCK_READS):
        if not budget.spent:
            all_round(costs, first, found[first : first + ROWS_BETWEEN_CLOCK_READS], room)
    return _pairs(found)


def _delaunay_edges(points: np.ndarray) -> np.ndarray:
    with paused():
        from scipy.spatial import Delaunay, QhullError
    shifted = points - points.min(axis=0)
    try:  # "QJ" shakes the points a little, so that lines and circles of them are no trouble
        corners = Delaunay(shifted / (shifted.max() or 1), qhull_options="QJ").simplices
    except QhullError:
        return np.empty((0, 2), np.int64)
    return corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def _edges(pairs: np.ndarray, size: int) -> np.ndarray:
    """(2, m): each of the `pairs` once, with the lower city first."""
    a, b = pairs.T
    keys = np.sort((np.minimum(a, b) * size + np.maximum(a, b))[a != b])
    return np.stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], size))


class _Trees:
    """Minimum 1-trees of one graph under changing weights."""

    def __init__(self, ends: np.ndarray, size: int) -> None:
        self.ends, self.degrees = ends, np.empty(size, np.int64)
        self._room = np.empty((3, ends.shape[1]), np.int64), np.empty((2, size), np.int64)

    def weigh(self, weights: np.ndarray, displaced: np.ndarray) -> float:
        return one_tree(self.ends, weights, self.degrees, displaced, *self._room)


def _ascent(trees: _Trees, lengths: np.ndarray, spreads: np.ndarray, budget: Budget) -> np.ndarray:
    """The penalties (n,) that gave the highest lower bound. Where a time was chosen and is short,
    the steps shrink with it."""
    penalties = best = direction = np.zeros(len(spreads))
    highest, seconds, (a, b) = -np.inf, budget.left, trees.ends
    for step in range(ASCENT_STEPS):
        if not (left := budget.left):
            break
        bound = trees.weigh(lengths + (penalties[a] + penalties[b]), np.empty(0))
        if (bound := bound - 2 * penalties.sum()) > highest:
            highest, best = bound, penalties
        done = max(step / ASCENT_STEPS, 1 - left / seconds if budget.chosen else 0)
        direction = MOMENTUM * direction + (1 - MOMENTUM) * (trees.degrees - 2)
        penalties = penalties + FIRST_STEP * (LAST_STEP / FIRST_STEP) ** done * spreads * direction
    return best


def _first_at_each_city(ends: np.ndarray, weights: np.ndarray, size: int) -> Candidates:
    """Each city's first few edges, in the order of `ends` (2, m); then sorted by weight."""
    count, owners = min(CANDIDATES, size - 1), ends.T.ravel()
    by_owner = np.sort(owners * len(owners) + np.arange(len(owners))) % len(owners)
    starts = np.searchsorted(owners[by_owner], np.arange(size))
    chosen = by_owner[starts[:, None] + np.arange(count)]
    chosen = np.take_along_axis(chosen, weights[chosen // 2].argsort(kind="stable"), axis=1)
    return Candidates(owners[chosen ^ 1], weights[chosen // 2])
