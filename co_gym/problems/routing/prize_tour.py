"""What OP, PCTSP and SPCTSP share: one round trip, through customers of the player's choice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from ...errors import InputError
from ...problem import Instance, Solution
from .depot import DepotProblem
from .distances import MATRIX

LENGTHS = {1: 1.0, 20: 2.0, 50: 3.0, 100: 4.0}


@dataclass(frozen=True)
class PrizeTourProblem(DepotProblem):
    """An action drives to a customer not yet visited, or home, which ends the episode.

    A solution lists the customers visited, in order.
    """

    def build_places(self, *args: Any, **kwargs: Any) -> Instance:
        instance = super().build_places(*args, **kwargs)
        costs = instance.data.geometry
        if instance.data.metric == MATRIX and (costs != costs.T).any():
            raise InputError(f"{self.name} needs symmetric costs")
        return instance

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        return [action for action in actions if action]

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        return [*solution, 0]

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        customers = range(1, instance.size + 1)
        lengths = range(instance.size + 1)
        return (list(order) for length in lengths for order in permutations(customers, length))


def half_tour_length(size: int) -> float:
    """Roughly half a tour of `size` uniform points: the values of Kool et al. (2019) at 20, 50 and
    100, interpolated, and past those growing with the square root of the size as tours do."""
    within = np.interp(size, list(LENGTHS), list(LENGTHS.values()))
    return float(within * max(size / max(LENGTHS), 1) ** 0.5)
