"""Action values of vertex cover, independent set and clique, which all come down to the heaviest
independent set among the nodes still in play. Sets of nodes are the bits of an integer,
and weights are exact integers, so that a huge one hides no other."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from ...problems.graphs.graph import edge_list
from ..bounds import as_integers
from .base import Valuation

MAX_SIZE = 50


class NodeSetValues:
    def __init__(self, instance: Instance, complement: bool = False) -> None:
        self.weights, self.scale = as_integers(instance.data.node_weights)
        self.covers = not instance.problem.maximize
        self.clashes = [0] * instance.size
        for a, b in edge_list(instance)[0].tolist():
            self.clashes[a] |= 1 << b
            self.clashes[b] |= 1 << a
        if complement:
            self.clashes = [~(own | 1 << node) for node, own in enumerate(self.clashes)]
        self.known = {0: 0}

    def __call__(self, played: Sequence[int], state: Arrays) -> np.ndarray:
        legal = np.flatnonzero(state.mask[0, : len(self.weights)]).tolist()
        nodes, values = sum(1 << node for node in legal), np.zeros(state.mask.shape[1])
        total = sum(self.weights[node] for node in legal)
        for node in legal:
            if self.covers:  # a cover is whatever an independent set leaves
                values[node] = (self._heaviest(nodes ^ 1 << node) - total) / self.scale
            else:
                values[node] = self._with(node, nodes) / self.scale
        return values

    def _with(self, node: int, nodes: int) -> int:
        return self.weights[node] + self._heaviest(nodes & ~self.clashes[node] & ~(1 << node))

    def _heaviest(self, nodes: int) -> int:
        if nodes not in self.known:
            part, node = self._connected(nodes)
            if part != nodes:
                self.known[nodes] = self._heaviest(part) + self._heaviest(nodes ^ part)
            else:
                self.known[nodes] = max(self._with(node, nodes), self._heaviest(nodes ^ 1 << node))
        return self.known[nodes]

    def _connected(self, nodes: int) -> tuple[int, int]:
        """One connected part of `nodes`, and its node with the most neighbours there."""
        part, waiting, busiest = 0, nodes & -nodes, (-1, 0)
        while waiting:
            node = waiting.bit_length() - 1
            part |= 1 << node
            near = self.clashes[node] & nodes
            waiting, busiest = (waiting | near) & ~part, max(busiest, (near.bit_count(), node))
        return part, busiest[1]


NODE_SETS = Valuation(NodeSetValues, MAX_SIZE)
CLIQUES = Valuation(partial(NodeSetValues, complement=True), MAX_SIZE)
