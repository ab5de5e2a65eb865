"""Local search for asymmetric costs, where no move may reverse a stretch of the tour.

The move swaps two adjacent stretches of any length. Or-opt is the case where one is short.
"""

import sys

import numpy as np

from ...problem import Instance, Solution
from ...problems.routing.cycles import starting_at
from ...problems.routing.distances import MATRIX, cycle_length
from ...problems.routing.neighbours import neighbour_lists
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import is_set, watched
from .construction import nearest_neighbour_tour
from .local_search import useful_kicks
from .rotations import clear_of
from .stand_ins import avoided_cost

NEIGHBOURS = 10
KICKS_PER_CITY = 50
MAX_KICKS = 50_000
KICKS_BETWEEN_CLOCK_READS = 500


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    """To a local optimum, and then by iterated search for as long as was asked, if a time was."""
    kicks = sys.maxsize if budget.chosen else 0
    return _search(instance, np.array(solution, np.int64), kicks, budget)


def iterated_search(instance: Instance, budget: Budget) -> Answer:
    costs, kicks = instance.data.geometry, min(KICKS_PER_CITY * instance.size, MAX_KICKS)
    if budget.chosen:
        kicks = max(kicks, useful_kicks(instance.size))
    return Answer(
        _search(instance, nearest_neighbour_tour(MATRIX, costs, budget)[0], kicks, budget)
    )


def _search(instance: Instance, order: np.ndarray, kicks: int, budget: Budget) -> list[int]:
    costs, size, first = instance.data.geometry, len(order), order[0]
    if size < 3:
        return order.tolist()
    near = neighbour_lists(MATRIX, costs, NEIGHBOURS)
    noise = 1e-14 * max(costs.max(), -costs.min())  # smaller gains are rounding error

    def settled(tour: np.ndarray) -> np.ndarray:
        while watched(budget, size, _descend, costs, near, tour, np.ones(size, np.bool_), noise):
            pass
        return tour

    cleared = clear_of(costs, avoided_cost(instance), True, settled(order), budget.share(0.5))
    if cleared is not order:
        order = settled(cleared)
    rng = np.random.default_rng(budget.seed)
    while kicks > 0 and size >= 5 and not budget.spent:
        draws = rng.random((min(kicks, KICKS_BETWEEN_CLOCK_READS), 4))
        watched(budget, size, _kick, costs, near, order, noise, draws)
        kicks -= len(draws)
    return starting_at(order.tolist(), int(first))


@kernel(nogil=True)
def _kick(
    costs: np.ndarray, near: np.ndarray, order: np.ndarray, noise: float, draws: np.ndarray,
    halt: np.ndarray,
) -> None:  # fmt: skip
    """Reorder three adjacent stretches, which no single move undoes, and repair the result."""
    size = len(order)
    span = min(30, (size - 1) // 3)
    length = cycle_length(MATRIX, costs, order)
    for draw in draws:
        if is_set(halt):
            return
        turned = np.roll(order, int(draw[0] * size))
        i = 1 + int(draw[1] * span)
        j = i + 1 + int(draw[2] * span)
        k = j + 1 + int(draw[3] * span)
        trial = np.concatenate((turned[j:k], turned[i:j], turned[:i], turned[k:]))
        awake = np.zeros(size, np.bool_)
        for cut in (0, i, j, k):
            awake[turned[cut - 1]] = True
        _descend(costs, near, trial, awake, noise, halt)
        trial_length = cycle_length(MATRIX, costs, trial)
        if trial_length <= length:
            order[:], length = trial, trial_length


@kernel(nogil=True)
def _descend(
    costs: np.ndarray, near: np.ndarray, order: np.ndarray, awake: np.ndarray, noise: float,
    halt: np.ndarray,
) -> bool:  # fmt: skip
    """Improve the tour in place around the cities that are awake. True if it changed."""
    size, changed = len(order), False
    position = np.empty(size, np.int64)
    position[order] = np.arange(size)
    waiting = list(np.flatnonzero(awake))
    while waiting and not is_set(halt):
        a = int(waiting.pop())
        awake[a] = False
        first, second = _best_swap(costs, near, order, position, a, noise)
        if first == 0:
            continue
        turned = np.roll(order, -position[a])
        order[:] = np.concatenate(
            (turned[:1], turned[first:second], turned[1:first], turned[second:])
        )
        position[order] = np.arange(size)
        changed = True
        for cut in (1, first, second):
            if not awake[turned[cut - 1]]:
                awake[turned[cut - 1]] = True
                waiting.append(turned[cut - 1])
    return changed


@kernel(nogil=True)
def _best_swap(
    costs: np.ndarray, near: np.ndarray, order: np.ndarray, position: np.ndarray,
    a: int, noise: float,
) -> tuple[int, int]:  # fmt: skip
    """For a (b..c) (d..e) f, to become a (d..e) (b..c) f: how far d and f lie after a, or zeros."""
    size = len(order)
    b = order[(position[a] + 1) % size]
    best, first, second = noise, 0, 0
    for d in near[a]:
        opening = costs[a, b] - costs[a, d]
        if opening <= 0:
            break
        c, to_d = order[position[d] - 1], (position[d] - position[a]) % size
        for f in near[c]:
            partial = opening + costs[c, d] - costs[c, f]
            if partial <= 0:
                break
            e, to_f = order[position[f] - 1], (position[f] - position[a] - 1) % size + 1
            gain = partial + costs[e, f] - costs[e, b]
            if to_f > to_d and gain > best:
                best, first, second = gain, to_d, to_f
    return first, second
