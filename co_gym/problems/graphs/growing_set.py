"""The game that independent set and clique share: each node picked rules out others."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...arrays import Arrays
from ...problem import Instance, Solution
from ...support.kernels import kernel
from .graph import GraphProblem


@dataclass(frozen=True)
class GrowingSet(GraphProblem):
    """An action adds a node that fits with all those picked, and the episode ends when none does.
    A solution lists the nodes picked."""

    maximize = True
    retires_nodes = True
    joined: ClassVar[bool]
    """Whether every two members must be neighbours. Otherwise no two may be."""

    def prepare(self, batch: Arrays) -> None:
        super().prepare(batch)
        batch.worst = np.full(len(batch), -1.0)

    def start(self, batch: Arrays) -> Arrays:
        count, width = batch.present.shape
        marks = np.zeros((count, width, 2), np.float32)  # picked; legal neighbours over top degree
        marks[:, :, 1] = batch.nodes[:, :, 1]
        return Arrays(
            mask=batch.present.copy(),
            marks=marks,
            context=np.ones((count, 1), np.float32),  # the share of nodes still legal
            focus=np.full((count, 1), -1),  # the node picked last
            open_degrees=batch.degrees.astype(np.int32),
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            self.joined, batch.offsets, batch.neighbours, batch.node_weights, batch.top_degree,
            batch.size, state.instance, state.mask, state.marks, state.context, state.focus,
            state.open_degrees, state.reward, state.done, actions,
        )  # fmt: skip

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        return list(solution)


@kernel(error_model="numpy")
def _step(
    joined: bool, offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray,
    top_degree: np.ndarray, size: np.ndarray, instance: np.ndarray, mask: np.ndarray,
    marks: np.ndarray, context: np.ndarray, focus: np.ndarray, open_degrees: np.ndarray,
    reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    leaving, visited = np.empty(mask.shape[1], np.bool_), np.empty(mask.shape[1], np.int64)
    for row in range(len(actions)):
        if done[row]:
            continue
        own, node = instance[row], actions[row]
        leaving[:] = joined
        for entry in range(offsets[own, node], offsets[own, node + 1]):
            leaving[np.uint64(neighbours[own, entry])] = not joined
        leaving[node] = True
        left = 0
        for other in range(mask.shape[1]):
            leaving[other] &= mask[row, other]
            mask[row, other] ^= leaving[other]
            left += mask[row, other]
        # Few nodes stay legal for a clique, and few leave for an independent set: visit those.
        count = 0
        for other in range(mask.shape[1]):
            visited[count] = other
            count += mask[row, other] if joined else leaving[other]
        for place in range(count):
            other = visited[place]
            first, end = np.uint64(offsets[own, other]), np.uint64(offsets[own, other + 1])
            if joined:
                degree = 0
                for at in range(first, end):
                    degree += mask[row, np.uint64(neighbours[own, at])]
                open_degrees[row, other] = degree
            else:
                for at in range(first, end):
                    open_degrees[row, np.uint64(neighbours[own, at])] -= 1
        share = 1 / top_degree[own]
        for other in range(mask.shape[1]):
            marks[row, other, 1] = mask[row, other] * open_degrees[row, other] * share
        marks[row, node, 0] = 1
        context[row, 0] = left / size[own]
        focus[row, 0] = node
        reward[row] = weights[own, node]
        done[row] = left == 0
