"""Maximum independent set: the heaviest set of nodes of which no two are neighbours."""

from dataclasses import dataclass

from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ..inputs import distinct_indices
from .graph import as_mask, edges_within
from .growing_set import GrowingSet


@dataclass(frozen=True)
class IndependentSet(GrowingSet):
    """A node fits if none of its neighbours is picked."""

    name = "independent-set"
    objective_name = "set"
    joined = False

    def check(self, instance: Instance, solution: Solution) -> float:
        members = distinct_indices(solution, instance.size, "nodes")
        clashes = edges_within(instance, as_mask(instance, members))
        if len(clashes):
            a, b = self.to_labels(instance, clashes[0].tolist())
            raise InvalidSolution(f"{a!r} and {b!r} are neighbours")
        return float(instance.data.node_weights[members].sum())
