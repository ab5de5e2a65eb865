"""Greedy rules for the problems with a depot. They play the environment, and so see no more of an
instance than an agent does."""

from collections.abc import Callable

import numpy as np

from ...problem import Instance
from ...problems.routing.distances import distance
from ...rollouts import Rollouts
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME, QUICK_SIZE
from .finishing import finished

DEAD_END = "it met a dead end, so the solution was finished by a simpler rule"

Rank = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From legal customers and the distances to them; the lowest is taken."""


def nearest_neighbour(instance: Instance, budget: Budget) -> Answer:
    """The nearest legal customer, and the depot only when there is none."""
    return _play(instance, budget, lambda customers, away: away)


def nearest_until_quota(instance: Instance, budget: Budget) -> Answer:
    return _play(instance, budget, lambda customers, away: away, home_early=True)


def tsiligirides(instance: Instance, budget: Budget) -> Answer:
    """The reachable customer with the most prize for its distance."""
    prizes = instance.data.prizes
    return _play(instance, budget, lambda customers, away: -prizes[customers] / (away + 1e-200))


def _play(instance: Instance, budget: Budget, rank: Rank, home_early: bool = False) -> Answer:
    """From a dead end, it goes on over missing roads."""
    rollouts, data = Rollouts.of([instance]), instance.data
    state, actions = rollouts.state, list[int]()
    while not state.done[0]:
        if instance.size > QUICK_SIZE and budget.spent:
            begun = instance.problem.solution(instance, actions)
            return Answer(finished(instance, begun), reason=OUT_OF_TIME)
        customers, action = 1 + np.flatnonzero(state.mask[0, 1:]), 0
        if len(customers) and not (home_early and state.mask[0, 0]):
            away = _distances(int(data.metric), data.geometry, state.focus[0, -1], customers)
            action = int(customers[rank(customers, away).argmin()])
        actions.append(action)
        rollouts.step(np.array([action]))
    solution = instance.problem.solution(instance, actions)
    return (
        Answer(finished(instance, solution), reason=DEAD_END)
        if state.failed[0]
        else Answer(solution, actions=actions)
    )


@kernel(nogil=True)
def _distances(metric: int, geometry: np.ndarray, here: int, places: np.ndarray) -> np.ndarray:
    away = np.empty(len(places))
    for index, place in enumerate(places):
        away[index] = distance(metric, geometry, here, place)
    return away
