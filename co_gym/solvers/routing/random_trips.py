"""The `random` solver of the routing problems, which can finish in a hurry."""

import numpy as np

from ...problem import Instance
from ...problems.routing.tsp import TourProblem
from ..base import Answer, Budget
from ..random_play import random_play
from ..watch import OUT_OF_TIME, QUICK_SIZE
from .finishing import finished


def random_trips(instance: Instance, budget: Budget) -> Answer:
    """Each step takes time in proportion to the size, so a large instance may run out of it. Where
    roads are missing, only the masks can keep to them, and the episode is played to its end."""
    if instance.size <= QUICK_SIZE or instance.data.geometry.max() == np.inf:
        return random_play(instance, budget)

    def finish(actions: list[int], rng: np.random.Generator) -> Answer:
        # With insertion, replaying the actions would take as long as playing them did.
        tour = isinstance(instance.problem, TourProblem)
        begun = actions if tour else instance.problem.solution(instance, actions)
        order = rng.permutation(len(instance.data.geometry))
        return Answer(finished(instance, begun, order), reason=OUT_OF_TIME)

    return random_play(instance, budget, finish)
