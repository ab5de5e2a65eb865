"""Action values of a tour built by appending, from Held–Karp's table of the ways home."""

import math
from collections.abc import Sequence

import numpy as np

from ...arrays import Arrays
from ...problem import Instance, Problem
from ...problems.routing.distances import distance_matrix
from ..base import Budget
from ..routing.held_karp import path_table
from .base import Valuation
from .state_graph import StateGraph

MAX_INSERTION_SIZE = 9


class TourValues:
    """A table serves every state with one first city. Only the latest is kept: it can be 80 MB."""

    def __init__(self, instance: Instance) -> None:
        self.costs = distance_matrix(int(instance.data.metric), instance.data.geometry)
        self.home = -1

    def __call__(self, played: Sequence[int], state: Arrays) -> np.ndarray:
        values = np.zeros(len(self.costs))
        if len(values) == 1:
            return values
        if not played:  # a round trip is as long from any start
            if self.home < 0:
                self._fill(0)
            return values + self._onward(self.home, np.arange(len(self.others))).max()
        if played[0] != self.home:
            self._fill(played[0])
        waiting = np.flatnonzero(~np.isin(self.others, played))  # the mask omits those with no road
        values[self.others[waiting]] = self._onward(played[-1], waiting)
        return values

    def _fill(self, home: int) -> None:
        self.home, self.others = home, np.delete(np.arange(len(self.costs)), home)
        order = np.append(self.others, home)
        # With the costs reversed, paths from home become paths to it.
        self.table = path_table(self.costs[np.ix_(order, order)].T, Budget(math.inf))

    def _onward(self, city: int, waiting: np.ndarray) -> np.ndarray:
        """From `city`, through each of the `waiting` (places in `others`), the rest, and home."""
        assert self.table is not None
        bits = 1 << waiting
        return -self.costs[city, self.others[waiting]] - self.table[bits.sum() - bits, waiting]


class _Tours(Valuation):
    def limit(self, problem: Problem) -> int:
        return self.max_size if problem.free_start else MAX_INSERTION_SIZE


TOURS = _Tours(lambda one: TourValues(one) if one.problem.free_start else StateGraph(one), 20)
