"""Maximum cut: split the nodes in two so that the edges between the sides weigh the most."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Arrays
from ...problem import Instance, Solution
from ...support.kernels import kernel
from ..inputs import distinct_indices
from .graph import GraphProblem, as_mask, edge_list, node_sums


@dataclass(frozen=True)
class MaxCut(GraphProblem):
    """All nodes start on one side. An action moves a node to the other for good, or stops.

    Weights may be negative. The cut at the end is what counts. A solution lists the nodes moved.
    """

    name = "max-cut"
    maximize = True
    objective_name = "cut"
    has_stop = True
    retires_nodes = True
    weights_on = "edges"

    def prepare(self, batch: Arrays) -> None:
        super().prepare(batch)
        reach = node_sums(batch.offsets, np.abs(batch.edge_weights), batch.size)
        batch.top_gain = np.maximum(reach.max(axis=1), 1e-300)  # no move changes the cut by more
        batch.top_cut = np.maximum(reach.sum(axis=1) / 2, 1e-300)
        batch.worst = -1 - batch.top_cut

    def start(self, batch: Arrays) -> Arrays:
        count, width = batch.present.shape
        marks = np.zeros((count, width, 2), np.float32)  # moved; what moving it would gain
        marks[:, :, 1] = batch.strengths / batch.top_gain[:, None]
        context = np.zeros((count, 3), np.float32)  # the share moved; the cut; the best gain
        context[:, 2] = marks[:, :, 1].max(axis=1, where=batch.present, initial=-1)
        return Arrays(
            mask=np.concatenate([batch.present, np.ones((count, 1), np.bool_)], axis=1),
            marks=marks,
            context=context,
            focus=np.full((count, 1), -1),  # the node moved last
            gains=batch.strengths.copy(),
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.offsets, batch.neighbours, batch.edge_weights, batch.top_gain, batch.top_cut,
            batch.size, state.instance, state.mask, state.marks, state.context, state.focus,
            state.gains, state.total, state.reward, state.done, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        ends, weights = edge_list(instance)
        moved = as_mask(instance, distinct_indices(solution, instance.size, "nodes"))[ends]
        return float(weights[moved[:, 0] != moved[:, 1]].sum())

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        return [*solution, instance.size][: instance.size]  # moving every node needs no stop


@kernel(error_model="numpy")
def _step(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, top_gain: np.ndarray,
    top_cut: np.ndarray, size: np.ndarray, instance: np.ndarray, mask: np.ndarray,
    marks: np.ndarray, context: np.ndarray, focus: np.ndarray, gains: np.ndarray, total: np.ndarray,
    reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(actions)):
        if done[row]:
            continue
        own, node = instance[row], actions[row]
        if node == mask.shape[1] - 1:
            done[row] = True
            continue
        for entry in range(offsets[own, node], offsets[own, node + 1]):
            other = neighbours[own, entry]
            gains[row, other] -= 2 * weights[own, entry]
            marks[row, other, 1] = mask[row, other] * gains[row, other] / top_gain[own]
        mask[row, node] = False
        marks[row, node, 0], marks[row, node, 1] = 1, 0
        left, best = 0, np.float32(-1)
        for other in range(size[own]):
            left += mask[row, other]
            best = max(best, marks[row, other, 1] - np.float32(2) * marks[row, other, 0])
        reward[row] = gains[row, node]
        context[row, 0] = 1 - left / size[own]
        context[row, 1] = (total[row] + reward[row]) / top_cut[own]
        context[row, 2] = best
        focus[row, 0] = node
        done[row] = left == 0
