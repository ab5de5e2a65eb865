"""Minimum vertex cover: the lightest set of nodes that touches every edge."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ...support.kernels import kernel
from ...support.memory import AHEAD, prefetch
from ..inputs import distinct_indices, with_stop
from .graph import GraphProblem, as_mask, edges_within


@dataclass(frozen=True)
class VertexCover(GraphProblem):
    """An action picks a node that has an uncovered edge. A solution lists the nodes picked."""

    name = "vertex-cover"
    maximize = False
    objective_name = "cover"
    has_stop = True
    retires_nodes = True

    def prepare(self, batch: Arrays) -> None:
        super().prepare(batch)
        batch.edge_count = batch.degrees.sum(axis=1) // 2
        batch.worst = -1 - batch.node_weights.sum(axis=1)

    def start(self, batch: Arrays) -> Arrays:
        count, width = batch.present.shape
        marks = np.zeros((count, width, 2), np.float32)  # picked; uncovered edges over top degree
        marks[:, :, 1] = batch.nodes[:, :, 1]
        return Arrays(
            mask=with_stop(batch.degrees > 0),
            marks=marks,
            context=np.zeros((count, 1), np.float32),  # the share of edges covered
            focus=np.full((count, 1), -1),  # the node picked last
            open_degrees=batch.degrees.astype(np.int32),
            covered=np.zeros(count, np.int64),
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.offsets, batch.neighbours, batch.node_weights, batch.top_degree,
            batch.edge_count, state.instance, state.mask, state.marks, state.context, state.focus,
            state.open_degrees, state.covered, state.reward, state.done, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        cover = distinct_indices(solution, instance.size, "nodes")
        missed = edges_within(instance, ~as_mask(instance, cover))
        if len(missed):
            a, b = self.to_labels(instance, missed[0].tolist())
            raise InvalidSolution(f"the edge from {a!r} to {b!r} is not covered")
        return float(instance.data.node_weights[cover].sum())


@kernel(error_model="numpy", _nrt=False)
def _step(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, top_degree: np.ndarray,
    edge_count: np.ndarray, instance: np.ndarray, mask: np.ndarray, marks: np.ndarray,
    context: np.ndarray, focus: np.ndarray, open_degrees: np.ndarray, covered: np.ndarray,
    reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(actions)):
        if row + AHEAD < len(actions):
            prefetch(offsets, instance[row + AHEAD], actions[row + AHEAD])
            prefetch(weights, instance[row + AHEAD], actions[row + AHEAD])
            soon = row + AHEAD // 2  # its offset has arrived by now
            if not done[soon]:
                prefetch(neighbours, instance[soon], offsets[instance[soon], actions[soon]])
        if done[row]:
            continue
        own, node = instance[row], actions[row]
        if node == mask.shape[1] - 1:
            done[row] = True
            continue
        for entry in range(offsets[own, node], offsets[own, node + 1]):
            other = np.uint32(neighbours[own, entry])  # spares checks of the sign
            left = max(open_degrees[row, other] - 1, 0)  # a picked neighbour is at 0 already
            open_degrees[row, other] = left
            marks[row, other, 1] = left / top_degree[own]
            mask[row, other] = left > 0
        covered[row] += open_degrees[row, node]
        open_degrees[row, node] = 0
        mask[row, node] = False
        marks[row, node, 0], marks[row, node, 1] = 1, 0
        context[row, 0] = covered[row] / edge_count[own]
        focus[row, 0] = node
        reward[row] = -weights[own, node]
        done[row] = covered[row] == edge_count[own]
