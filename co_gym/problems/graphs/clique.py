"""Maximum clique: the heaviest set of nodes of which every two are neighbours."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ..features import rollout_starts
from ..inputs import distinct_indices
from . import clique_moves
from .graph import Family, as_mask, edges_within
from .growing_set import GrowingSet


@dataclass(frozen=True)
class Clique(GrowingSet):
    """A node fits if it is a neighbour of all the picked nodes."""

    name = "clique"
    objective_name = "clique"
    joined = True
    move_feature_count, most_described = clique_moves.COUNT, clique_moves.MOST_DESCRIBED

    # In a sparse random graph the largest clique is tiny, and greedy choice finds it.
    family: Family = "erdos-renyi"
    density: float = 0.5

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        return clique_moves.move_features(
            batch.offsets, batch.neighbours, batch.node_weights, state.instance, rows, actions,
            rollout_starts(rows),
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        members = distinct_indices(solution, instance.size, "nodes")
        ends = edges_within(instance, as_mask(instance, members))
        degrees = np.bincount(ends.ravel(), minlength=instance.size)
        for node in members[degrees[members] < len(members) - 1]:
            strangers = np.setdiff1d(members, [node, *ends[(ends == node).any(axis=1)].ravel()])
            a, b = self.to_labels(instance, [node, strangers[0]])
            raise InvalidSolution(f"{a!r} and {b!r} are not neighbours")
        return float(instance.data.node_weights[members].sum())
