"""The part of a sparse graph that is still in play, and sums over its neighbours.

Shapes: B instances of N node rows, S states, and over all the states K nodes and E edges, each
edge counted from both ends. Nothing here grows with the square of N.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from co_gym.arrays import Arrays
from co_gym.capabilities import sparse_edges
from co_gym.rollouts import Rollouts
from co_gym.support.kernels import kernel

TALLIES = 6
"""Of a node's edges within the subgraph, and then of those that leave it: how many they are, and
the sums of their positive and of their negative weights."""


class Adjacency(NamedTuple):
    """The graphs of a batch as one CSR matrix, with a row for each of the B × N nodes."""

    offsets: np.ndarray
    neighbours: np.ndarray  # node rows within their own instance
    weights: np.ndarray

    @classmethod
    def of(cls, edges: Tensor) -> Adjacency:
        """From what `sparse_matrix` returns."""
        (count, width, _), (instance, tails, heads) = edges.shape, edges.indices().numpy()
        offsets = np.searchsorted(instance * width + tails, np.arange(count * width + 1))
        return cls(offsets, heads.astype(np.int32), edges.values().numpy())


class Subgraphs(NamedTuple):
    """S graphs side by side, as one graph in CSR form."""

    state: Tensor  # (K,): which of them a node belongs to
    offsets: Tensor  # (K + 1,)
    neighbours: Tensor  # (E,)
    weights: Tensor  # (E,)
    sizes: Tensor  # (S,): how many nodes each has, or 1 if none

    def neighbour_sums(self, vectors: Tensor, weighted: bool = False) -> Tensor:
        """(K, D): the sum of each node's neighbours' `vectors`, times the edges' weights or not."""
        weights = self.weights if weighted else None
        return _NeighbourSums.apply(vectors, self.neighbours, self.offsets, weights)

    def totals(self, vectors: Tensor, states: int) -> Tensor:
        """(S, D): the sum of `vectors` (K, D) over each graph."""
        return vectors.new_zeros(states, vectors.shape[1]).index_add(0, self.state, vectors)

    def means(self, vectors: Tensor, states: int) -> Tensor:
        return self.totals(vectors, states) / self.sizes[:, None]


class _NeighbourSums(torch.autograd.Function):
    """The graph is undirected, so the gradient is the same sum. PyTorch's own would sort."""

    @staticmethod
    def forward(
        context: Any, vectors: Tensor, neighbours: Tensor, offsets: Tensor, weights: Tensor | None
    ) -> Tensor:
        context.graph = neighbours, offsets, weights
        return embedding_bag(
            neighbours, vectors.detach().contiguous(), offsets, mode="sum",
            per_sample_weights=weights, include_last_offset=True,
        )  # fmt: skip

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        return _NeighbourSums.apply(gradients[0], *context.graph), None, None, None


def sparse_matrix(rollouts: Rollouts) -> Tensor:
    """The problem's `sparse_edges` as a symmetric sparse tensor (B, N, N), on the CPU."""
    edges = sparse_edges(rollouts.problem, rollouts.batch)
    assert edges is not None
    return sparse_tensor(edges, *rollouts.batch.present.shape)


def sparse_tensor(edges: Arrays, count: int, width: int) -> Tensor:
    ends = np.concatenate([edges.ends, edges.ends[:, ::-1]])
    indices = torch.from_numpy(np.vstack([np.tile(edges.instance, 2), ends.T]))
    weights = torch.from_numpy(np.tile(edges.weights, 2)).float()
    shape = count, width, width
    return torch.sparse_coo_tensor(indices, weights, shape, check_invariants=True).coalesce()


@kernel()
def induce(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, instance: np.ndarray,
    kept: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """The subgraphs on the `kept` (S, N) nodes of the graphs `instance` (S,) of an adjacency, as
    CSR offsets, neighbours and weights, and each node's tallies (K, TALLIES)."""
    width, room = kept.shape[1], 1
    for own in instance:
        room += offsets[(own + 1) * width] - offsets[own * width]
    new_offsets = np.zeros(kept.sum() + 1, np.int32)
    new_neighbours, new_weights = np.empty(room, np.int32), np.empty(room, np.float32)
    tallies = np.empty((len(new_offsets) - 1, TALLIES), np.float32)
    numbers, count, filled = np.empty(width, np.int32), 0, np.uint64(0)
    for state in range(len(instance)):
        for node in range(width):
            numbers[node] = count if kept[state, node] else -1
            count += kept[state, node]
        for node in range(width):
            if numbers[node] < 0:
                continue
            row, first = instance[state] * width + node, filled
            above = below = above_inside = below_inside = np.float32(0)
            # Whether a neighbour is kept cannot be predicted, so this loop has no branch.
            for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                other, weight = numbers[np.uint64(neighbours[entry])], weights[entry]
                new_neighbours[filled], new_weights[filled] = other, weight
                filled += np.uint64(other >= 0)
                up, down = max(weight, np.float32(0)), max(-weight, np.float32(0))
                above, above_inside = above + up, above_inside + up * np.float32(other >= 0)
                below, below_inside = below + down, below_inside + down * np.float32(other >= 0)
            at, inside = numbers[node], np.int64(filled - first)
            new_offsets[at + 1] = filled
            tallies[at, 0], tallies[at, 3] = inside, offsets[row + 1] - offsets[row] - inside
            tallies[at, 1], tallies[at, 4] = above_inside, above - above_inside
            tallies[at, 2], tallies[at, 5] = below_inside, below - below_inside
    return new_offsets, new_neighbours[:filled], new_weights[:filled], tallies
