"""An observation's edge list, with the operations that `NodePolicy` needs of a matrix."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor


class EdgeList(NamedTuple):
    """The non-zero entries (L,) of S matrices of N rows. Node n of matrix s is `s * N + n`."""

    rows: Tensor
    columns: Tensor
    weights: Tensor

    @classmethod
    def of(cls, links: Tensor, weights: Tensor, nodes: int) -> EdgeList:
        """From padded `links` (S, E, 2) and `weights` (S, E)."""
        own, slot = weights.nonzero(as_tuple=True)
        rows, columns = (links[own, slot].long() + nodes * own[:, None]).T.contiguous()
        return cls(rows, columns, weights[own, slot])

    def transpose(self, first: int, second: int) -> EdgeList:
        return EdgeList(self.columns, self.rows, self.weights)

    def abs(self) -> EdgeList:
        return self._replace(weights=self.weights.abs())

    def __matmul__(self, vectors: Tensor) -> Tensor:
        """(S, N, D) from (S, N, D)."""
        flat = vectors.flatten(0, 1)
        messages = flat.index_select(0, self.columns) * self.weights[:, None]
        return torch.zeros_like(flat).index_add(0, self.rows, messages).view(vectors.shape)
