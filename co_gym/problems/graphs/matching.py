"""Maximum-weight matching: the heaviest set of edges of which no two share a node."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ...support.kernels import kernel
from ..features import MOST_DESCRIBED, rollout_starts
from ..inputs import distinct_indices
from . import matching_moves
from .graph import GraphProblem, as_mask, edge_list, edges_within


@dataclass(frozen=True)
class Matching(GraphProblem):
    """Actions pick the two ends of an edge in turn, and may stop between edges. The episode also
    ends when no two unmatched nodes are neighbours. A solution lists pairs of nodes."""

    name = "matching"
    maximize = True
    objective_name = "weight"
    has_stop = True
    weights_on = "edges"
    move_feature_count, most_described = matching_moves.COUNT, MOST_DESCRIBED

    def prepare(self, batch: Arrays) -> None:
        super().prepare(batch)
        batch.top_weight = np.abs(batch.edge_weights).max(axis=1, initial=1e-300)
        batch.worst = -1 + np.minimum(batch.edge_weights, 0).sum(axis=1) / 2

    def start(self, batch: Arrays) -> Arrays:
        count, width = batch.present.shape
        # Picked; unmatched neighbours over top degree; the weight of the edge to the waiting end.
        marks = np.zeros((count, width, 3), np.float32)
        marks[:, :, 1] = batch.nodes[:, :, 1]
        return Arrays(
            mask=np.concatenate([batch.degrees > 0, np.ones((count, 1), np.bool_)], axis=1),
            marks=marks,
            context=np.zeros((count, 2), np.float32),  # the share matched; whether an end waits
            focus=np.full((count, 1), -1),  # the end that waits for its partner
            open_degrees=batch.degrees.astype(np.int32),
            matched=np.zeros(count, np.int64),
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.offsets, batch.neighbours, batch.edge_weights, batch.top_degree,
            batch.top_weight, batch.size, state.instance, state.mask, state.marks, state.context,
            state.focus, state.open_degrees, state.matched, state.reward, state.done, actions,
        )  # fmt: skip

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        return matching_moves.move_features(
            batch.offsets, batch.neighbours, batch.edge_weights, batch.top_weight, batch.size,
            state.instance, state.open_degrees, state.focus, rows, actions, rollout_starts(rows),
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        try:
            nodes = [node for a, b in solution for node in (a, b)]
        except (TypeError, ValueError):
            raise InvalidSolution("a solution is a list of pairs of nodes") from None
        pairs = np.sort(distinct_indices(nodes, instance.size, "nodes").reshape(-1, 2), axis=1)
        pairs = pairs[np.argsort(pairs[:, 0])]
        entries = entries_of(instance.data.offsets, instance.data.neighbours, pairs)
        for pair in pairs[entries < 0]:
            a, b = self.to_labels(instance, pair.tolist())
            raise InvalidSolution(f"{a!r} and {b!r} are not neighbours")
        return float(instance.data.edge_weights[entries].sum())

    def to_labels(self, instance: Instance, solution: Solution) -> Solution:
        if not len(solution) or not isinstance(solution[0], list | tuple):
            return super().to_labels(instance, list(solution))
        names = iter(super().to_labels(instance, list(chain.from_iterable(solution))))
        return list(map(list, zip(names, names, strict=True)))

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        return [[a, b] for a, b in zip(actions[::2], actions[1::2], strict=False)]

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        nodes = [node for pair in solution for node in pair]
        more = len(edges_within(instance, ~as_mask(instance, nodes)))
        return [*nodes, instance.size] if more or not nodes else nodes

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        edges, counts = edge_list(instance)[0].tolist(), range(instance.size // 2 + 1)
        return (list(chosen) for count in counts for chosen in combinations(edges, count))


@kernel()
def entries_of(offsets: np.ndarray, neighbours: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Where each of the `pairs` (k, 2) is stored as an edge, or -1. No node may be in two."""
    entries = np.full(len(pairs), -1)
    for pair in range(len(pairs)):
        for entry in range(offsets[pairs[pair, 0]], offsets[pairs[pair, 0] + 1]):
            if neighbours[entry] == pairs[pair, 1]:
                entries[pair] = entry
    return entries


@kernel(error_model="numpy")
def _step(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, top_degree: np.ndarray,
    top_weight: np.ndarray, size: np.ndarray, instance: np.ndarray, mask: np.ndarray,
    marks: np.ndarray, context: np.ndarray, focus: np.ndarray, open_degrees: np.ndarray,
    matched: np.ndarray, reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    stop = mask.shape[1] - 1
    for row in range(len(actions)):
        if done[row]:
            continue
        own, node, waiting = instance[row], actions[row], focus[row, 0]
        if node == stop:
            done[row] = True
            continue
        marks[row, node, 0] = 1
        if waiting < 0:
            for other in range(stop + 1):
                mask[row, other] = False
            for entry in range(offsets[own, node], offsets[own, node + 1]):
                other = neighbours[own, entry]
                mask[row, other] = open_degrees[row, other] > 0
                marks[row, other, 2] = mask[row, other] * weights[own, entry] / top_weight[own]
            focus[row, 0], context[row, 1] = node, 1
            continue

        open_degrees[row, waiting] = open_degrees[row, node] = 0
        for end in (waiting, node):
            for entry in range(offsets[own, end], offsets[own, end + 1]):
                other = neighbours[own, entry]
                left = max(open_degrees[row, other] - 1, 0)  # a matched neighbour is at 0 already
                open_degrees[row, other] = left
                marks[row, other, 1], marks[row, other, 2] = left / top_degree[own], 0
                if other == waiting:
                    reward[row] = weights[own, entry]
        legal = 0
        for other in range(stop):
            mask[row, other] = open_degrees[row, other] > 0
            legal += open_degrees[row, other] > 0
        mask[row, stop] = True
        matched[row] += 2
        context[row, 0], context[row, 1] = matched[row] / size[own], 0
        focus[row, 0] = -1
        done[row] = legal == 0
