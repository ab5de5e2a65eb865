"""Action values of max-cut, from the weight of every cut in exact arithmetic. In float64, a move
across a huge edge and back would lose the small ones. Sets of nodes are the bits of an index."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from ...problems.graphs.graph import edge_list
from ..bounds import as_integers
from .base import Valuation


class CutValues:
    def __init__(self, instance: Instance) -> None:
        size, (ends, weights) = instance.size, edge_list(instance)
        whole, self.scale = as_integers(weights)
        between = np.zeros((size, size), object)
        between[ends[:, 0], ends[:, 1]] = between[ends[:, 1], ends[:, 0]] = whole
        self.cuts = np.zeros(1, object)  # (2^n,) in the end
        for node in range(size):
            gains = np.array([between[node].sum()], object)  # by the set of earlier nodes moved
            for earlier in range(node):
                gains = np.concatenate([gains, gains - 2 * between[node, earlier]])
            self.cuts = np.concatenate([self.cuts, self.cuts + gains])
        self.best = self.cuts.copy()  # of the cuts that move at least these nodes
        for node in range(size):
            halves = self.best.reshape(-1, 2, 1 << node)
            halves[:, 0] = halves.max(axis=1)

    def __call__(self, played: Sequence[int], state: Arrays) -> np.ndarray:
        moved, nodes = sum(1 << node for node in played), range(state.mask.shape[1] - 1)
        gains = [(self.best[moved | 1 << node] - self.cuts[moved]) / self.scale for node in nodes]
        return np.array([*gains, 0.0])


CUTS = Valuation(CutValues, 16)
