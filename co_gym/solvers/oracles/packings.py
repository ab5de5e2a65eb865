"""Action values of a knapsack: the exact solver, on whatever is left after each item."""

import math
from collections.abc import Sequence

import numpy as np

from ...arrays import Arrays
from ...errors import InputError
from ...problem import Instance
from ..base import Budget
from ..bounds import TOO_FINE
from ..selection.knapsack import exact
from .base import Valuation


class PackingValues:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.known: dict[int, tuple[set[int], set[int]]] = {}
        """By item: some items packed before it, and the best whole packing that they allow."""

    def __call__(self, played: Sequence[int], state: Arrays) -> np.ndarray:
        data, fitting = self.instance.data, np.flatnonzero(state.mask[0, :-1])
        values, room = np.zeros(state.mask.shape[1]), data.limit - state.load[0]
        packed, best = set(played), self._best(fitting, room).tolist()
        self.known |= dict.fromkeys(best, (packed, packed.union(best)))
        for item in fitting.tolist():
            before, whole = self.known.get(item, ({-1}, set()))
            if not before <= packed <= whole:  # else that packing is still open, and still the best
                rest = self._best(fitting[fitting != item], room - data.weights[item])
                whole = packed.union([item], rest.tolist())
                self.known[item] = packed, whole
            values[item] = math.fsum(data.values[list(whole - packed)])
        return values

    def _best(self, items: np.ndarray, room: float) -> np.ndarray:
        if not len(items):
            return items
        data, limit = self.instance.data, np.asarray(max(room, 0.0))
        left = Arrays(weights=data.weights[items], values=data.values[items], limit=limit)
        answer = exact(Instance(self.instance.problem, len(items), left), Budget())
        if not answer.proved and answer.reason != TOO_FINE:  # that is still as fine as a value
            raise InputError("this knapsack is too hard for the oracle: its solver found no proof")
        return items[np.array(answer.solution, np.int64)]


PACKINGS = Valuation(PackingValues, 100)
