"""Rid a tour of the roads that it should avoid, where no single move of a local search can.

The tour is opened at such a road. One end of that path is then moved about at random, over usable
roads, until a usable road closes it. These are the rotations of Pósa (1976); with one-way costs, a
swap of two stretches takes the place of a reversal.
"""

import numpy as np

from ...support.kernels import kernel
from ..base import Budget
from ..watch import is_set, watched

PATIENCE, PATIENCE_PER_CITY = 2000, 30
"""It gives up after this many moves without closing a path."""
FRESH_STARTS = 3
"""A good tour can be a trap, so the walk is then tried from random ones."""


def clear_of(
    costs: np.ndarray, avoided: float, directed: bool, order: np.ndarray, budget: Budget
) -> np.ndarray:
    """A tour with fewer roads that cost `avoided` or more, or else `order` itself."""
    if avoided == np.inf:
        return order

    def legs(tour: np.ndarray) -> np.ndarray:
        return costs[tour, np.roll(tour, -1)]

    rng, best = np.random.default_rng(budget.seed), order
    for attempt in range(1 + FRESH_STARTS):
        if legs(best).max() < avoided or budget.spent:
            break
        start = rng.permutation(len(order)) if attempt else order
        found = watched(budget, 10 * len(order), _walk, costs, avoided, directed, start, rng)
        best = min(best, found, key=lambda tour: legs(tour).sum())
    return best


@kernel(nogil=True)
def _walk(
    costs: np.ndarray, avoided: float, directed: bool, order: np.ndarray,
    rng: np.random.Generator, halt: np.ndarray,
) -> np.ndarray:  # fmt: skip
    size, moves = len(order), 0
    path, best, backward = order.copy(), order.copy(), rng.random() < 0.5
    if backward:
        _reverse(path)
    while moves < PATIENCE + PATIENCE_PER_CITY * size and not is_set(halt):
        closed = _cost(costs, backward, path[-1], path[0]) < avoided
        if closed:
            moves = 0
            for at in range(size):
                best[at] = path[size - 1 - at if backward else at]
        # Now and then another road is taken on, in case this one cannot be avoided.
        if moves % size == 0 and not _open(costs, avoided, backward, path, rng.random()):
            break
        moves += 1
        if rng.random() < 0.3:  # work at the other end
            _reverse(path)
            backward = not backward
        head, end = path[0], path[-1]
        if directed:
            first = 1 + _pick(costs, avoided, backward, end, path[1:-1], path[:0], head, rng)
            if first > 0:
                joined, ends = path[first + 1 :], path[first:-1]
                skipped = _pick(costs, avoided, backward, path[first - 1], joined, ends, head, rng)
                if skipped >= 0:
                    _turn(path[first:], skipped + 1)
        else:
            first = 1 + _pick(costs, avoided, backward, end, path[1:-2], path[2:-1], head, rng)
            if first > 0:
                _reverse(path[first + 1 :])
    return best


@kernel(nogil=True)
def _pick(
    costs: np.ndarray, avoided: float, backward: bool, source: int, targets: np.ndarray,
    ends: np.ndarray, head: int, rng: np.random.Generator,
) -> int:  # fmt: skip
    """The index of one of `targets` with a road from `source`, or -1. `ends`, unless empty, has the
    city at which each would make the path end; one with a road to `head` is taken first."""
    chosen, count = -1, 0
    for index, target in enumerate(targets):
        if _cost(costs, backward, source, target) < avoided:
            if len(ends) and _cost(costs, backward, ends[index], head) < avoided:
                return index
            count += 1
            if rng.random() * count < 1:
                chosen = index
    return chosen


@kernel(nogil=True)
def _open(costs: np.ndarray, avoided: float, backward: bool, path: np.ndarray, draw: float) -> bool:
    """Turn the cycle so that a road to avoid runs from its end to its head, if it has any."""
    for offset in range(len(path)):
        at = (int(draw * len(path)) + offset) % len(path)
        if _cost(costs, backward, path[at - 1], path[at]) >= avoided:
            _turn(path, at)
            return True
    return False


@kernel(nogil=True)
def _cost(costs: np.ndarray, backward: bool, a: int, b: int) -> float:
    return costs[b, a] if backward else costs[a, b]


@kernel(nogil=True)
def _turn(path: np.ndarray, count: int) -> None:
    """Move the first `count` cities to the end."""
    _reverse(path[:count])
    _reverse(path[count:])
    _reverse(path)


@kernel(nogil=True)
def _reverse(path: np.ndarray) -> None:
    for step in range(len(path) // 2):
        path[step], path[-1 - step] = path[-1 - step], path[step]
